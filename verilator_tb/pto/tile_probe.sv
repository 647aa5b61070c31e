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
  assign bus.steps[0]  = step(retire.valid, retire.tag, retire.pc, retire.word);
  assign bus.values[0] = reg_write(retire.valid && retire.writes, retire.tag, retire.destination,
                                   retire.value);
  assign bus.closes[0] = complete(retire.valid && !retire.opens_block, retire.tag);

  // The pipes deliver under the BSTART's tag, whenever they get there.
  assign bus.beats[0]  = beat(memory_write.valid, memory_tag, Tile, 64 * memory_write.line,
                              memory_write.data, memory_write.strobe);
  assign bus.beats[1]  = beat(stored, memory_tag, Store, request.address, request.data,
                              request.strobe);
  assign bus.closes[1] = complete(memory_done, memory_tag);

  assign bus.beats[2]  = beat(compute_write.valid, compute_tag, Tile, 64 * compute_write.line,
                              compute_write.data, compute_write.strobe);
  assign bus.values[1] = value(compute_done, compute_tag, Flags, flags);
  assign bus.values[2] = value(compute_done, compute_tag, Status, status);
  assign bus.closes[2] = complete(compute_done, compute_tag);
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
