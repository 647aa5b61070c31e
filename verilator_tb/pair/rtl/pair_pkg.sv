// Types of the sample with two PEs and a DMA engine.
package pair_pkg;

  // A tile is one row of up to 16 words.
  typedef logic [15:0][31:0] row_t;

  typedef enum int {
    NoBug,
    // PE 1 loads its tiles from PE 0's base.
    WrongBase,
    // The DMA engine's writes do not invalidate the word that a PE has buffered.
    StaleLoad,
    // popcount leaves out bit 17.
    BadPopcount
  } bug_e;

  // One word to or from memory.
  typedef struct packed {
    logic        valid;
    logic        write;
    logic [63:0] address;
    logic [31:0] data;
  } access_t;

  // What a PE shows the other one.
  typedef struct packed {
    logic        is_at_gmov;
    row_t        tile;
    logic [63:0] base;
  } peer_t;

  // What a PE does in one cycle. Words and tile blocks overlap, so each has its own signals.
  typedef struct packed {
    logic        interrupted;
    logic        issues;
    logic        replays;
    logic        retires;
    logic        opens_block;
    logic [63:0] pc;
    logic [31:0] word;
    logic        writes;
    logic [4:0]  destination;
    logic [63:0] value;
    logic        is_in_block;
    logic [15:0] tile_strobe;
    row_t        tile_data;
    logic        block_done;
  } activity_t;

endpackage
