// One PE: ADDI, LWI, SWI, a popcount of its own, and TLOAD, GMOV and TSTORE on a single tile. It
// ignores block starts and PE masks. When the program ends, it takes a timer interrupt to the start
// and runs once more.
//
// A scalar load reads memory, or the word that it has buffered, some time before it retires. If
// that word is written in between, it sometimes executes again. A tile block executes after its
// BSTOP has retired.
module pair_pe
  import pair_pkg::*;
#(
  parameter bit Number = 0
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  bug_e        bug_i,
  input  logic [63:0] boot_pc_i,
  input  logic [63:0] end_pc_i,
  input  logic [63:0] arguments_i[4],
  input  logic        stall_i,
  input  logic        coin_i,
  output logic [63:0] pc_o,
  input  logic [31:0] word_i,
  output access_t     access_o,
  input  logic        grant_i,
  input  logic [31:0] load_data_i,
  // The write that memory takes in this cycle.
  input  logic        snoop_i,
  input  logic        snoop_is_dma_i,
  input  logic [63:0] snoop_address_i,
  input  peer_t       peer_i,
  output peer_t       peer_o,
  output activity_t   activity_o,
  output logic        done_o
);

  typedef enum logic [2:0] {Execute, Read, Retire, LoadTile, MoveTile, StoreTile} state_e;

  localparam logic [4:0] A0 = 2;

  state_e      state_q, state_d, block_q;
  logic [63:0] regs_q[32];
  logic [63:0] base_q, buffer_address_q;
  logic [31:0] buffer_q;
  logic [3:0]  last_column_q, column_q;
  logic        is_buffer_valid_q, has_taken_interrupt_q;
  row_t        tile_q;

  logic        is_short, is_addi, is_load, is_store, is_popcount, is_tile_start, is_stop;
  logic        is_at_end, hits, is_overwritten, moves_word;
  logic [63:0] left, address, tile_base;

  assign is_short      = !word_i[0];
  assign is_addi       = word_i[14:12] == 0 && word_i[6:0] == 7'h15;
  assign is_load       = word_i[14:12] == 2 && word_i[6:0] == 7'h19;
  assign is_store      = word_i[14:12] == 2 && word_i[6:0] == 7'h59;
  assign is_popcount   = word_i[31:20] == 12'hfe0 && word_i[14:12] == 0 && word_i[6:0] == 7'h7b;
  assign is_tile_start = word_i[19:0] == 20'h11181;
  assign is_stop       = word_i == 32'h1;

  assign left      = regs_q[word_i[19:15]];
  assign address   = is_store ? regs_q[word_i[24:20]] + 4 * 64'(word_i[31:25])
                              : left + 4 * 64'(word_i[31:20]);
  assign tile_base = bug_i == WrongBase && Number && state_q == LoadTile ? peer_i.base : base_q;

  assign is_at_end      = state_q == Execute && pc_o == end_pc_i;
  assign done_o         = is_at_end && has_taken_interrupt_q;
  assign hits           = is_buffer_valid_q && buffer_address_q == address;
  assign is_overwritten = snoop_i && snoop_address_i == buffer_address_q;
  assign moves_word     = (state_q == LoadTile || state_q == StoreTile) && grant_i;
  assign peer_o         = '{is_at_gmov: state_q == MoveTile, tile: tile_q, base: regs_q[A0]};

  always_comb begin
    access_o = '{valid: 1'b1, write: 1'b0, address: address, data: left[31:0]};
    if (state_q == LoadTile || state_q == StoreTile) begin
      access_o.write   = state_q == StoreTile;
      access_o.address = tile_base + 4 * 64'(column_q);
      access_o.data    = tile_q[column_q];
    end else if (state_q == Execute) begin
      access_o.valid = is_store && !is_at_end && !stall_i;
      access_o.write = 1'b1;
    end else begin
      access_o.valid = state_q == Read && !hits;
    end
  end

  always_comb begin
    state_d                = state_q;
    activity_o             = '0;
    activity_o.pc          = pc_o;
    activity_o.word        = is_short ? 32'(word_i[15:0]) : word_i;
    activity_o.destination = word_i[11:7];
    activity_o.is_in_block = state_q >= LoadTile;
    case (state_q)
      Execute: begin
        if (is_at_end) begin
          activity_o.interrupted = !has_taken_interrupt_q && !stall_i;
        end else if (!stall_i && is_load) begin
          activity_o.issues = 1'b1;
          state_d = Read;
        end else if (!stall_i && (!is_store || grant_i)) begin
          activity_o.retires     = 1'b1;
          activity_o.opens_block = is_tile_start;
          activity_o.writes      = is_addi || is_popcount;
          activity_o.value       = is_addi ? left + 64'(word_i[31:20])
                                           : 64'($countones(left & ~(64'(bug_i == BadPopcount) << 17)));
          if (is_stop) state_d = block_q;
        end
      end
      Read: begin
        activity_o.writes = hits || grant_i;
        activity_o.value  = 64'($signed(hits ? buffer_q : load_data_i));
        if (activity_o.writes) state_d = Retire;
      end
      Retire: begin
        activity_o.replays = is_overwritten && coin_i && word_i[11:7] != word_i[19:15];
        activity_o.retires = !activity_o.replays && !stall_i;
        if (activity_o.replays) state_d = Read;
        else if (activity_o.retires) state_d = Execute;
      end
      MoveTile: begin
        activity_o.block_done  = peer_i.is_at_gmov;
        activity_o.tile_strobe = activity_o.block_done ? 16'hffff >> ~last_column_q : '0;
        activity_o.tile_data   = base_q[0] == Number ? tile_q : peer_i.tile;
      end
      default: begin
        activity_o.block_done  = moves_word && column_q == last_column_q;
        activity_o.tile_strobe = 16'(moves_word && state_q == LoadTile) << column_q;
        activity_o.tile_data   = {16{load_data_i}};
      end
    endcase
    if (activity_o.block_done) state_d = Execute;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q               <= Execute;
      block_q               <= Execute;
      pc_o                  <= boot_pc_i;
      base_q                <= '0;
      buffer_address_q      <= '0;
      buffer_q              <= '0;
      last_column_q         <= '0;
      column_q              <= '0;
      is_buffer_valid_q     <= 1'b0;
      has_taken_interrupt_q <= 1'b0;
      tile_q                <= '0;
      for (int i = 0; i < 32; i++) regs_q[i] <= '0;
      for (int i = 0; i < 4; i++) regs_q[A0+5'(i)] <= arguments_i[i];
    end else begin
      state_q <= state_d;
      if (activity_o.writes) regs_q[activity_o.destination] <= activity_o.value;
      for (int i = 0; i < 16; i++) if (activity_o.tile_strobe[i]) tile_q[i] <= activity_o.tile_data[i];
      if (moves_word) column_q <= activity_o.block_done ? '0 : column_q + 1'b1;

      if (activity_o.interrupted) begin
        has_taken_interrupt_q <= 1'b1;
        pc_o <= boot_pc_i;
      end
      if (activity_o.retires) begin
        pc_o <= pc_o + (is_short ? 2 : 4);
        if (is_tile_start) begin
          block_q <= word_i[26:20] == 0 ? LoadTile : word_i[26:20] == 1 ? StoreTile : MoveTile;
        end
        if (word_i[15:14] == 0 && word_i[5:0] == 6'h3c) last_column_q <= word_i[9:6] - 1'b1;
        if (word_i[14:0] == 15'h13) base_q <= left;
      end

      if (is_overwritten && !(snoop_is_dma_i && bug_i == StaleLoad)) is_buffer_valid_q <= 1'b0;
      if (state_q == Read && !hits && grant_i) begin
        is_buffer_valid_q <= 1'b1;
        buffer_address_q  <= address;
        buffer_q          <= load_data_i;
      end
    end
  end

endmodule
