// The memory beside a sample unit. It starts as zeros with the test data, grants requests at
// random, and returns read data in the cycle after the grant.
module sample_memory
  import sample_pkg::*;
#(
  parameter int unsigned Width = 64  // bytes a request
) (
  input  logic               clk_i,
  input  logic               valid_i,
  input  logic               write_i,
  input  logic [63:0]        address_i,
  input  logic [8*Width-1:0] data_i,
  input  logic [Width-1:0]   strobe_i,
  input  logic               grant_i,
  output logic [8*Width-1:0] data_o
);

  logic [7:0] bytes[MemoryBytes];

  function automatic void fill(bytes_t data);
    foreach (bytes[i]) bytes[i] = '0;
    foreach (data[i]) bytes[DataBase+i] = data[i];
  endfunction

  // Blocking writes, because Verilator 5.006 cannot delay those of a loop. Nothing reads `bytes` at
  // this clock edge but the lines below.
  // verilator lint_off BLKSEQ
  always @(posedge clk_i) begin
    if (valid_i && grant_i) begin
      if (address_i > 64'(MemoryBytes) - 64'(Width)) begin
        $fatal(1, "address 0x%0h is outside the bench's memory", address_i);
      end
      for (int i = 0; i < Width; i++) begin
        if (!write_i) data_o[8*i+:8] <= bytes[address_t'(address_i)+address_t'(i)];
        else if (strobe_i[i]) bytes[address_t'(address_i)+address_t'(i)] = data_i[8*i+:8];
      end
    end
  end
  // verilator lint_on BLKSEQ

endmodule
