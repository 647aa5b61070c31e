// The PTO sample unit under UVM. It takes the plusargs of tile_system.
`include "uvm_macros.svh"

module tile_uvm_tb;
  import uvm_pkg::*;
  import tilecosim_uvm_pkg::*;

  // As tile_probe.sv binds it.
  typedef virtual tilecosim_if #(.Values(3), .Beats(3), .Closes(3)) bus_t;

  logic done;

  tile_system u_system (.done_o(done));

  // verilator lint_off DECLFILENAME
  class tile_test extends uvm_test;
    // verilator lint_on DECLFILENAME
    `uvm_component_utils(tile_test)

    tilecosim_monitor #(bus_t) monitor;
    tilecosim_scoreboard scoreboard;

    function new(string name, uvm_component parent);
      super.new(name, parent);
    endfunction

    virtual function void build_phase(uvm_phase phase);
      uvm_config_db#(string)::set(this, "scoreboard", "options", "isa=pto-0.58.3");
      monitor    = tilecosim_monitor#(bus_t)::type_id::create("monitor", this);
      scoreboard = tilecosim_scoreboard::type_id::create("scoreboard", this);
    endfunction

    virtual function void connect_phase(uvm_phase phase);
      monitor.items.connect(scoreboard.items);
      monitor.ticks.connect(scoreboard.ticks);
      monitor.resets.connect(scoreboard.resets);
    endfunction

    virtual task run_phase(uvm_phase phase);
      phase.raise_objection(this);
      scoreboard.cosim.write_memory(64'(sample_pkg::DataBase), u_system.data);
      scoreboard.cosim.load(u_system.program_file, "readmemh");
      fork
        forever @(posedge u_system.rst_n) scoreboard.cosim.write_reg("pc", u_system.boot_pc);
      join_none
      // A hung unit is never done.
      while (done !== 1'b1 && !scoreboard.cosim.has_stopped) @(negedge u_system.clk);
      phase.drop_objection(this);
    endtask
  endclass

  initial begin
    uvm_config_db#(bus_t)::set(null, "*", "bus", u_system.u_dut.bus);
    run_test("tile_test");
  end

endmodule
