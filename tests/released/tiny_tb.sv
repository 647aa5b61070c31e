// A bench that runs program.hex on tiny_core and checks nothing.
module tiny_tb;

  logic         clk, rst_n, halted;
  logic [63:0]  pc, load_address;
  logic [31:0]  fetched;
  logic [511:0] load_data;
  bit   [7:0]   memory[1 << 18];

  tiny_core u_core (.*);

  always_comb for (int i = 0; i < 4; i++) fetched[8*i+:8] = memory[18'(pc+64'(i))];
  always_comb for (int i = 0; i < 64; i++) load_data[8*i+:8] = memory[18'(load_address+64'(i))];

  initial begin
    clk = 1'b0;
    forever #5 clk = !clk;
  end

  initial begin
    $readmemh("program.hex", memory);
    rst_n = 1'b0;
    #20 rst_n = 1'b1;
    wait (halted);
    #20 $finish;
  end

endmodule
