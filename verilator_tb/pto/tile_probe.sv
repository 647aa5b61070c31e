// Bound into tile_unit: says which of its signals mean what to tilecosim.
// verilator lint_off UNUSEDSIGNAL
module tile_probe
  import tile_pkg::*;
  import tilecosim_if_pkg::*;
(
  tilecosim_if       bus,
  input retire_t     retire,
  input tag_t        memory_tag,
  input tile_write_t memory_write,
  input request_t    request,
  input logic        stored,
  input logic        memory_done,
  input tag_t        compute_tag,
  input tile_write_t compute_write,
  input logic        compute_done,
  input flags_t      flags,
  input flags_t      status
);

  // verilator lint_off WIDTH
  // The front end retires every word in order, and closes all but a tile block's BSTART.
  assign bus.steps[0]  = '{valid: retire.valid, tag: retire.tag, pc: retire.pc, word: retire.word};
  assign bus.values[0] = '{valid: retire.valid && retire.writes, tag: retire.tag, kind: Reg,
                           index: retire.destination, data: retire.value};
  assign bus.closes[0] = '{valid: retire.valid && !retire.opens_block, tag: retire.tag, squashed: 0};

  // The pipes deliver under the BSTART's tag, whenever they get there.
  assign bus.beats[0]  = '{valid: memory_write.valid, tag: memory_tag, kind: Tile, index: 0,
                           address: 64 * memory_write.line, data: memory_write.data,
                           strobe: memory_write.strobe};
  assign bus.beats[1]  = '{valid: stored, tag: memory_tag, kind: Store, index: 0,
                           address: request.address, data: request.data, strobe: request.strobe};
  assign bus.closes[1] = '{valid: memory_done, tag: memory_tag, squashed: 0};

  assign bus.beats[2]  = '{valid: compute_write.valid, tag: compute_tag, kind: Tile, index: 0,
                           address: 64 * compute_write.line, data: compute_write.data,
                           strobe: compute_write.strobe};
  assign bus.values[1] = '{valid: compute_done, tag: compute_tag, kind: Flags, index: 0, data: flags};
  assign bus.values[2] = '{valid: compute_done, tag: compute_tag, kind: Status, index: 0, data: status};
  assign bus.closes[2] = '{valid: compute_done, tag: compute_tag, squashed: 0};
  // verilator lint_on WIDTH

endmodule
// verilator lint_on UNUSEDSIGNAL

bind tile_unit tilecosim_if #(.Values(3), .Beats(3), .Closes(3)) bus (.clk(clk_i), .rst_n(rst_ni));

bind tile_unit tile_probe u_probe (
  .bus,
  .retire     (retire_o),
  .memory_tag (memory_job_q.tag),
  .memory_write,
  .request    (request_o),
  .stored     (request_o.valid && request_o.write && grant_i),
  .memory_done,
  .compute_tag(compute_job_q.tag),
  .compute_write,
  .compute_done,
  .flags      (compute_flags),
  .status     (status_o)
);
