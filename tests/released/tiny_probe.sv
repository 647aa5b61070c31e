module tiny_probe
  import tilecosim_if_pkg::*;
(
  input logic         clk, rst_n, halted,
  input logic         writes_register, starts_load, starts_convert, writes_tile, loading,
  input logic [63:0]  pc, result,
  input logic [31:0]  word,
  input logic [4:0]   destination,
  input logic [511:0] tile_result
);

  tilecosim_if #(.Closes(2)) bus (.clk, .rst_n);
  tilecosim_checker #(.Options("isa=pto-0.58.3 observe=reg,tile")) u_checker (.bus, .done(halted));

  wire        starts_block = starts_load || starts_convert;
  wire [63:0] tile_strobe  = loading ? '1 : 64'hffff_ffff;  // one bit for each byte

  assign bus.steps[0]  = step(!halted, 64'(starts_block), pc, 64'(word));
  assign bus.values[0] = reg_write(writes_register, 0, 32'(destination), result);
  assign bus.beats[0]  = beat(writes_tile, 1, Tile, 0, tile_result, tile_strobe);
  assign bus.closes[0] = complete(!halted && !starts_block, 0);
  assign bus.closes[1] = complete(writes_tile, 1);

  // The model starts as the DUT does.
  initial begin
    u_checker.cosim.load("program.hex");
    u_checker.cosim.write_reg("pc", 'h10000);
  end

endmodule

bind tiny_core tiny_probe u_probe (.*);
