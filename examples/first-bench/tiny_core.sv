// A toy core that runs one PTO word a cycle: LUI, ADDI, and two blocks on a single row of 16 lanes.
// TLOAD reads FP32 and TCVT rounds it to BF16. It has one bug.
module tiny_core (
  input  logic         clk,
  input  logic         rst_n,
  output logic [63:0]  pc,
  input  logic [31:0]  fetched,
  output logic [63:0]  load_address,
  input  logic [511:0] load_data,
  output logic         halted
);

  logic [63:0]  registers[32];
  logic [511:0] tile, tile_result;
  logic [63:0]  result;
  logic [31:0]  word;
  logic [4:0]   destination;
  logic         is_lui, is_addi, writes_register, starts_load, starts_convert, writes_tile;
  logic         loading, converting;

  function automatic logic [15:0] to_bf16(logic [31:0] value);
    logic round_up = value[15:0] >= 16'h8000;
    return value[31:16] + 16'(round_up);
  endfunction

  assign word           = fetched[0] ? fetched : 32'(fetched[15:0]);
  assign halted         = word == '0;
  assign is_lui         = word[6:0] == 7'h17;
  assign is_addi        = word[6:0] == 7'h15;
  assign starts_load    = word[26:0] == 27'h001_1181;
  assign starts_convert = word[26:0] == 27'h1b1_9181;

  assign writes_register = is_lui || is_addi;
  assign destination     = word[11:7];
  assign result          = is_lui ? 64'($signed({word[31:12], 12'b0}))
                                  : registers[word[19:15]] + 64'(word[31:20]);

  // A block does its work at BSTOP.
  assign writes_tile = word == 32'h1 && (loading || converting);

  always_comb begin
    tile_result = converting ? 'x : load_data;  // half of a converted row is padding
    if (converting) begin
      for (int lane = 0; lane < 16; lane++) tile_result[16*lane+:16] = to_bf16(tile[32*lane+:32]);
    end
  end

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      pc <= 64'h10000;
      registers[0] <= '0;
      {loading, converting} <= '0;
    end else if (!halted) begin
      pc <= pc + (word[0] ? 4 : 2);
      if (writes_register && destination != 0) registers[destination] <= result;
      if (word[14:0] == 15'h13) load_address <= registers[word[19:15]];  // B.IOR
      if (starts_load || starts_convert) {loading, converting} <= {starts_load, starts_convert};
      if (writes_tile) {tile, loading, converting} <= {tile_result, 2'b0};
    end
  end

endmodule
