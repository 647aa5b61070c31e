// Says which signals of the sample with two PEs mean what to tilecosim.
// verilator lint_off UNUSEDSIGNAL
module pair_probe
  import pair_pkg::*;
  import tilecosim_if_pkg::*;
(
  tilecosim_if      bus,
  input activity_t  activity[2],
  input access_t    access,
  input logic [1:0] master
);

  // Each PE has its own tags: one for the word in flight, and one for the tile block.
  localparam logic [63:0] WordTag = 0, BlockTag = 1;
  localparam logic [63:0] InterruptTrap = 44;

  // verilator lint_off WIDTH
  assign bus.outside_writes[0] = tilecosim_if_outside_write(master == 2, access.address, access.data, 'hf);

  for (genvar pe = 0; pe < 2; pe++) begin : g_pes
    activity_t   now;
    logic [63:0] tile_strobe;

    assign now = activity[pe];
    for (genvar i = 0; i < 64; i++) begin : g_strobe
      assign tile_strobe[i] = now.tile_strobe[i/4];
    end

    assign bus.issues[pe]     = tilecosim_if_start(now.issues, WordTag, pe);
    assign bus.replays[pe]    = tilecosim_if_start(now.replays, WordTag, pe);
    assign bus.interrupts[pe] = tilecosim_if_interrupt(now.interrupted, InterruptTrap, 0, pe);

    assign bus.steps[pe]   = step(now.retires, now.opens_block ? BlockTag : WordTag, now.pc, now.word);
    assign bus.step_pe[pe] = pe;

    assign bus.values[pe]   = reg_write(now.writes, WordTag, now.destination, now.value);
    assign bus.value_pe[pe] = pe;

    // A store is reported when it reaches memory, since the other PE may see it from then on.
    assign bus.beats[2*pe] = beat(access.valid && access.write && master == pe,
                                  now.is_in_block ? BlockTag : WordTag, Store, access.address,
                                  access.data, 'hf);
    assign bus.beats[2*pe+1] = beat(|tile_strobe, BlockTag, Tile, 0, now.tile_data, tile_strobe);
    assign bus.beat_pe[2*pe]   = pe;
    assign bus.beat_pe[2*pe+1] = pe;

    assign bus.closes[pe] = complete(now.retires && !now.opens_block || now.block_done,
                                     now.block_done ? BlockTag : WordTag);
    assign bus.close_pe[pe] = pe;
  end
  // verilator lint_on WIDTH

endmodule
// verilator lint_on UNUSEDSIGNAL
