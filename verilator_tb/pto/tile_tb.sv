// The PTO sample bench: the unit in its system, with the checker bound into it. tile_probe.sv binds
// the interface. Define NO_TILECOSIM, and leave that file out, for the same bench with no checking.
module tile_tb;

  logic done;

  tile_system u_system (.done_o(done));

`ifndef NO_TILECOSIM
  bind tile_unit tilecosim_checker #(.Options("isa=pto-0.58.3")) u_checker (
    .bus,
    .done(tile_tb.done)
  );

  // The model starts with the DUT's memory, and leaves each reset at the DUT's pc.
  initial begin
    u_system.u_dut.u_checker.cosim.write_memory(64'(sample_pkg::DataBase), u_system.data);
    u_system.u_dut.u_checker.cosim.load(u_system.program_file, "readmemh");
  end
  always @(posedge u_system.rst_n) u_system.u_dut.u_checker.cosim.write_reg("pc", u_system.boot_pc);
`endif

  initial begin
    wait (done);
    #10 $finish;
  end

endmodule
