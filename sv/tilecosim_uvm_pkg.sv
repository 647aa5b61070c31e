// tilecosim for UVM: a transaction, a monitor of tilecosim_if, and a scoreboard.
`include "uvm_macros.svh"

// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
package tilecosim_uvm_pkg;
  // verilator lint_on TIMESCALEMOD
  import uvm_pkg::*;
  import tilecosim_if_pkg::*;

  // What a DUT reported in one cycle. Any queue may be empty.
  // verilator lint_off DECLFILENAME
  class tilecosim_item extends uvm_sequence_item;
    // verilator lint_on DECLFILENAME
    `uvm_object_utils(tilecosim_item)

    step_t  steps[$];
    string  texts[$];  // for a target that is fed with assembly: the line of each step
    value_t values[$];
    beat_t  beats[$];
    close_t closes[$];
    // The PE of each step, value, beat and close. Those that are left out are PE 0's.
    int unsigned step_pes[$], value_pes[$], beat_pes[$], close_pes[$];

    // These come before the others, in this order.
    tilecosim_start_t         issues[$];
    tilecosim_start_t         replays[$];
    tilecosim_outside_write_t outside_writes[$];
    tilecosim_interrupt_t     interrupts[$];

    function new(string name = "tilecosim_item");
      super.new(name);
    endfunction

    virtual function void do_copy(uvm_object rhs);
      tilecosim_item other;
      super.do_copy(rhs);
      if (!$cast(other, rhs)) `uvm_fatal("TILECOSIM", "cannot copy another type into a tilecosim_item")
      steps  = other.steps;
      texts  = other.texts;
      values = other.values;
      beats  = other.beats;
      closes = other.closes;

      step_pes  = other.step_pes;
      value_pes = other.value_pes;
      beat_pes  = other.beat_pes;
      close_pes = other.close_pes;

      issues         = other.issues;
      replays        = other.replays;
      outside_writes = other.outside_writes;
      interrupts     = other.interrupts;
    endfunction

    virtual function bit do_compare(uvm_object rhs, uvm_comparer comparer);
      tilecosim_item other;
      if (!$cast(other, rhs)) return 0;
      return super.do_compare(rhs, comparer) && steps == other.steps && texts == other.texts &&
             values == other.values && beats == other.beats && closes == other.closes &&
             step_pes == other.step_pes && value_pes == other.value_pes &&
             beat_pes == other.beat_pes && close_pes == other.close_pes &&
             issues == other.issues && replays == other.replays &&
             outside_writes == other.outside_writes && interrupts == other.interrupts;
    endfunction

    virtual function string convert2string();
      return {
        $sformatf("steps %p texts %p values %p beats %p closes %p", steps, texts, values, beats, closes),
        $sformatf(" PEs %p %p %p %p", step_pes, value_pes, beat_pes, close_pes),
        $sformatf(" issues %p replays %p", issues, replays),
        $sformatf(" outside writes %p interrupts %p", outside_writes, interrupts)
      };
    endfunction

    function bit is_empty();
      return steps.size() + values.size() + beats.size() + closes.size() + issues.size() +
             replays.size() + outside_writes.size() + interrupts.size() == 0;
    endfunction
  endclass

  // Samples a tilecosim_if, which it finds in the configuration database as "bus".
  class tilecosim_monitor #(
    type bus_t = virtual tilecosim_if
  ) extends uvm_monitor;
    `uvm_component_param_utils(tilecosim_monitor#(bus_t))

    uvm_analysis_port #(tilecosim_item) items;
    // The level of rst_n, at the end of every cycle.
    uvm_analysis_port #(logic) ticks;
    // The level of rst_n, whenever it changes.
    uvm_analysis_port #(logic) resets;
    bus_t bus;
    // The configuration database's "async_reset": 0 for a DUT that sees its reset only at clock edges.
    bit async_reset = 1;

    function new(string name, uvm_component parent);
      super.new(name, parent);
      items = new("items", this);
      ticks = new("ticks", this);
      resets = new("resets", this);
    endfunction

    virtual function void build_phase(uvm_phase phase);
      super.build_phase(phase);
      if (!uvm_config_db#(bus_t)::get(this, "", "bus", bus)) begin
        `uvm_fatal("TILECOSIM", "the configuration database has no `bus` for this monitor")
      end
      void'(uvm_config_db#(bit)::get(this, "", "async_reset", async_reset));
    endfunction

    virtual task run_phase(uvm_phase phase);
      fork
        forever begin
          @(posedge bus.clk);
          if (bus.rst_n === 1'b1) sample();
          ticks.write(bus.rst_n);
        end
        while (async_reset) begin
          @(bus.rst_n);
          if ($realtime > 0) resets.write(bus.rst_n);
        end
      join
    endtask

    protected function void sample();
      tilecosim_item item = tilecosim_item::type_id::create();
      foreach (bus.steps[i]) begin
        if (bus.steps[i].valid === 1'b0) continue;
        item.steps.push_back(bus.steps[i]);
        item.texts.push_back(bus.text[i]);
        item.step_pes.push_back(bus.step_pe[i]);
      end
      foreach (bus.values[i]) begin
        if (bus.values[i].valid === 1'b0) continue;
        item.values.push_back(bus.values[i]);
        item.value_pes.push_back(bus.value_pe[i]);
      end
      foreach (bus.beats[i]) begin
        if (bus.beats[i].valid === 1'b0) continue;
        item.beats.push_back(bus.beats[i]);
        item.beat_pes.push_back(bus.beat_pe[i]);
      end
      foreach (bus.closes[i]) begin
        if (bus.closes[i].valid === 1'b0) continue;
        item.closes.push_back(bus.closes[i]);
        item.close_pes.push_back(bus.close_pe[i]);
      end
      foreach (bus.issues[i]) if (bus.issues[i].valid) item.issues.push_back(bus.issues[i]);
      foreach (bus.replays[i]) if (bus.replays[i].valid) item.replays.push_back(bus.replays[i]);
      foreach (bus.outside_writes[i]) begin
        if (bus.outside_writes[i].valid) item.outside_writes.push_back(bus.outside_writes[i]);
      end
      foreach (bus.interrupts[i]) begin
        if (bus.interrupts[i].valid) item.interrupts.push_back(bus.interrupts[i]);
      end
      if (!item.is_empty()) items.write(item);
    endfunction
  endclass

  // The model, speaking through UVM's reports.
  class tilecosim_uvm_model extends tilecosim_pkg::tilecosim;
    // The run has reached its error limit, or hung: nothing more will be checked.
    bit has_stopped = 0;
    local uvm_report_object reporter;

    function new(string options, uvm_report_object owner);
      super.new(options);
      reporter = owner;
    endfunction

    virtual function void on_mismatch(string message, bit stopped);
      has_stopped |= stopped;
      `uvm_error_context("TILECOSIM", message, reporter)
    endfunction

    virtual function void on_error(string message);
      `uvm_fatal_context("TILECOSIM", message, reporter)
    endfunction
  endclass

  `uvm_analysis_imp_decl(_tick)
  `uvm_analysis_imp_decl(_reset)

  // Checks the items that it is sent, and gives the verdict in the check phase. Its options are the
  // string "options" of the configuration database, then the +tilecosim_NAME=VALUE plusargs.
  class tilecosim_scoreboard extends uvm_scoreboard;
    `uvm_component_utils(tilecosim_scoreboard)

    uvm_analysis_imp #(tilecosim_item, tilecosim_scoreboard) items;
    // Optional. It gives the cycle count, the hang limit and reset.
    uvm_analysis_imp_tick #(logic, tilecosim_scoreboard) ticks;
    // Optional. It gives the resets that come and go between two clock edges.
    uvm_analysis_imp_reset #(logic, tilecosim_scoreboard) resets;
    // Open from the build phase. Use it to load the model.
    tilecosim_uvm_model cosim;
    protected tilecosim_feed feed;
    local bit has_ticks = 0;
    local realtime first_item_at = -1;

    function new(string name, uvm_component parent);
      super.new(name, parent);
      items = new("items", this);
      ticks = new("ticks", this);
      resets = new("resets", this);
    endfunction

    virtual function void build_phase(uvm_phase phase);
      string options = "";
      int unsigned first_reset_cycles = TilecosimFirstResetCycles;
      super.build_phase(phase);
      void'(uvm_config_db#(string)::get(this, "", "options", options));
      void'(uvm_config_db#(int unsigned)::get(this, "", "first_reset_cycles", first_reset_cycles));
      cosim = new({tilecosim_pkg::tilecosim_instance(get_full_name()), options}, this);
      feed  = new(cosim, first_reset_cycles);
    endfunction

    virtual function void write(tilecosim_item item);
      // A scoreboard that gets no ticks never sees a reset, so it must not wait for one.
      if (first_item_at < 0) first_item_at = $realtime;
      if (!has_ticks && $realtime > first_item_at) feed.deliver();
      foreach (item.issues[i]) feed.put_issue(item.issues[i]);
      foreach (item.replays[i]) feed.put_replay(item.replays[i]);
      foreach (item.outside_writes[i]) feed.put_outside_write(item.outside_writes[i]);
      foreach (item.interrupts[i]) feed.put_interrupt(item.interrupts[i]);
      foreach (item.steps[i]) begin
        feed.put_step(item.steps[i], i < item.texts.size() ? item.texts[i] : "",
                      i < item.step_pes.size() ? item.step_pes[i] : 0);
      end
      foreach (item.values[i]) begin
        feed.put_value(item.values[i], i < item.value_pes.size() ? item.value_pes[i] : 0);
      end
      foreach (item.beats[i]) begin
        feed.put_beat(item.beats[i], i < item.beat_pes.size() ? item.beat_pes[i] : 0);
      end
      foreach (item.closes[i]) begin
        feed.put_close(item.closes[i], i < item.close_pes.size() ? item.close_pes[i] : 0);
      end
    endfunction

    virtual function void write_tick(logic rst_n);
      has_ticks = 1;
      feed.tick(rst_n);
    endfunction

    virtual function void write_reset(logic rst_n);
      if (rst_n === 1'b1) feed.leave_reset();
      else feed.enter_reset(rst_n);
    endfunction

    virtual function void check_phase(uvm_phase phase);
      super.check_phase(phase);
      feed.finish();
    endfunction

    virtual function void final_phase(uvm_phase phase);
      super.final_phase(phase);
      cosim.close();
    endfunction
  endclass

endpackage
