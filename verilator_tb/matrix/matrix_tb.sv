// The bench of the sample matrix unit. It plays the core: it gives the unit and the model the same
// operands and the same words, and reports what the unit computes.
//
//   +seed=N  +bug=NAME  as in the PTO bench
module matrix_tb;
  import matrix_pkg::*;
  import sample_pkg::*;
  import tilecosim_pkg::*;

  // In the order of bug_e.
  localparam string BugNames = "none lost-carry narrow-aligner dropped-term";
  localparam int Blocks = 12;
  // A block's results belong to the tag of its BSTART.
  localparam logic [63:0] BlockTag = 0, WordTag = 1;

  typedef enum {
    Ordinary,
    // Large terms of one sign, which fill the adder's carry bits.
    Alike,
    // Any exponent, with zeros and subnormals.
    Scattered,
    // A few infinities and NaNs.
    Special
  } data_e;

  int unsigned seed = number_plusarg("seed", 1);
  int unsigned draws = 0;
  bug_e bug = bug_e'(planted_bug(BugNames));
  tilecosim cosim = new("isa=pto-0.58.3");

  logic clk, rst_n, stall, word_valid, done;
  // The model fetches nothing, so any address will do for the first word.
  logic [63:0] pc = 64'(DataBase);
  logic [31:0] word;
  tilecosim_u64_t cycle = 0;
  operand_t operand;
  result_t result;
  flags_t flags;

  matrix_unit u_dut (
    .clk_i       (clk),
    .rst_ni      (rst_n),
    .bug_i       (bug),
    .operand_i   (operand),
    .word_valid_i(word_valid),
    .word_i      (word),
    .stall_i     (stall),
    .result_o    (result),
    .done_o      (done),
    .flags_o     (flags)
  );

  // Where an element lies in a tile: A and the result are in the layout M16, and B is in N8.
  function automatic int a_offset(int row, int k);
    return 2 * (k / 4 * 4 * Rows + row * 4 + k % 4);
  endfunction

  function automatic int b_offset(int k, int col);
    return 2 * (k / 8 * 8 * Cols + col * 8 + k % 8);
  endfunction

  function automatic int result_offset(place_t place);
    return 4 * (int'(place.col) / 2 * 2 * Rows + int'(place.row) * 2 + int'(place.col) % 2);
  endfunction

  function automatic fp16_t random_element(data_e data, logic [31:0] random);
    fp16_t specials[4] = '{'h7c00, 'hfc00, 'h7e00, 'h7d00};
    if (data == Alike) return {1'b0, 5'd15, 1'b1, random[8:0]};
    if (data == Special && random[31:26] == 0) return specials[random[25:24]];
    if (data != Ordinary && random[23:21] == 0) return {random[15], 15'b0};
    if (data == Scattered) return {random[15], random[20:16] % 5'd31, random[9:0]};
    return {random[15], 5'd11 + 5'(random[14:10]) / 5'd4, random[9:0]};
  endfunction

  // One clock cycle. The inputs change while the clock is low, and the outputs are read then too.
  task automatic tick();
    stall = scrambled(~seed, 32'(cycle)) % 4 == 0;
    #1 clk = 1'b1;
    #1 clk = 1'b0;
    cycle++;
  endtask

  // Gives the unit and the model a new A or B, which has `depth` elements along K.
  task automatic load(bit is_b, int depth, data_e data);
    int lines = is_b ? Cols : Rows;
    logic [7:0] bytes[] = new[2 * lines * Depth];
    string shape;
    for (int i = 0; i < lines * Depth; i++) begin
      int offset = is_b ? b_offset(i % Depth, i / Depth) : a_offset(i / Depth, i % Depth);
      fp16_t value = random_element(data, scrambled(seed, draws));
      draws++;
      bytes[offset] = value[7:0];
      bytes[offset+1] = value[15:8];
      operand = '{valid: 1'b1, is_b: is_b, line: 4'(i / Depth), k: 5'(i % Depth), value: value};
      tick();
    end
    operand = '0;
    if (is_b) shape = $sformatf("layout=N8 rows=%0d cols=%0d valid_rows=%0d", Depth, Cols, depth);
    else shape = $sformatf("layout=M16 rows=%0d cols=%0d valid_cols=%0d", Rows, Depth, depth);
    cosim.create_tile("t", {"type=FP16 ", shape});
    cosim.write_tile("t#1", bytes);
  endtask

  // Gives the unit and the model one word. Only the tag of a BSTART stays open.
  task automatic issue(logic [31:0] instruction, logic [63:0] tag = WordTag);
    word = instruction;
    word_valid = 1'b1;
    tick();
    word_valid = 1'b0;
    cosim.step(tag, pc, 64'(instruction), cycle);
    if (tag == WordTag) cosim.complete(tag);
    pc += instruction[0] ? 4 : 2;
  endtask

  task automatic run_block(bit accumulates, int depth);
    issue(accumulates ? 'h2023_1181 : 'h2003_1181, BlockTag);  // BSTART.TMATMUL[.ACC] FP16
    issue('h0000_2023);  // B.FPATR with no conversion
    issue('h003c | Rows << 6);  // C.B.DIMI M, ->lb0
    issue('h403c | Cols << 6);  // C.B.DIMI N, ->lb1
    issue('h803c | depth << 6);  // C.B.DIMI K, ->lb2
    if (accumulates) begin
      issue('h0500_4213);  // B.IOT u#1, t#2, mask=1000
      issue('h0009_d293);  // B.IOT t#1, mask=1000, last, ->u<512B>
    end else begin
      issue('h0019_c293);  // B.IOT t#2, t#1, mask=1000, last, ->u<512B>
    end
    issue('h0000_0001);  // BSTOP
    while (!done) begin
      tick();
      if (result.valid) begin
        cosim.compare_beat(BlockTag, TILECOSIM_TILE, 64'(result_offset(result.place)),
                           512'(result.value), 'hf);
      end
    end
    cosim.compare(BlockTag, TILECOSIM_FLAGS, 64'(flags));
    cosim.complete(BlockTag);
    tick();
  endtask

  initial begin
    {clk, rst_n, word_valid, word, operand} = '0;
    tick();
    rst_n = 1'b1;
    // Each product is followed by one that adds to it, and whose last step is short.
    for (int block = 0; block < Blocks; block++) begin
      automatic data_e data = data_e'(block / 2 % 4);
      automatic int depth = block % 2 == 0 ? Depth : Depth - 1 - block / 2;
      load(0, depth, data);
      load(1, depth, data);
      run_block(block % 2 == 1, depth);
    end
    cosim.finish();
    $finish;
  end

endmodule
