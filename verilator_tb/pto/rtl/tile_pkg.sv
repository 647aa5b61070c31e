// The types of the sample PTO tile unit.
package tile_pkg;
  import round_pkg::*;

  localparam int unsigned LineBytes = 64;
  localparam int unsigned Lanes = LineBytes / 4;
  // 4 KiB a tile.
  localparam int unsigned TileLines = 64;
  // Four hands of sixteen.
  localparam int unsigned Tiles = 64;

  typedef logic [LineBytes*8-1:0] line_t;
  typedef logic [LineBytes-1:0] strobe_t;
  typedef logic [3:0] tag_t;
  // A hand, and a place in its ring.
  typedef logic [5:0] tile_t;
  // A line of a tile.
  typedef logic [5:0] line_index_t;

  // The planted bugs.
  typedef enum logic [3:0] {
    BugNone,
    BugTiesAway,
    BugNoSaturation,
    BugFlushSubnormals,
    BugLostFlag,
    BugSwappedLanes,
    BugPadIgnored,
    BugShortStore,
    BugStrayStore,
    BugStaleSource,
    BugHang
  } bug_e;

  typedef enum logic [4:0] {
    TypeFp32 = 5'd1,
    TypeFp16 = 5'd4,
    TypeBf16 = 5'd5,
    TypeE4m3 = 5'd7,
    TypeE5m2 = 5'd8,
    TypeS32  = 5'd17,
    TypeS16  = 5'd18,
    TypeS8   = 5'd19,
    TypeU32  = 5'd25,
    TypeU16  = 5'd26,
    TypeU8   = 5'd27,
    TypeNone = 5'd31
  } type_e;

  typedef enum logic [1:0] {
    PadZero,
    PadMax,
    PadMin,
    PadNull
  } pad_e;

  typedef enum logic [1:0] {
    OpLoad,
    OpStore,
    OpAdd,
    OpConvert
  } op_e;

  typedef enum logic [3:0] {
    WordUnsupported,
    WordScalar,
    WordStartScalar,
    WordStartTile,
    WordStop,
    WordAttributes,
    WordDimension,
    WordPointers,
    WordTiles
  } word_e;

  // As in CORE_STATE[36:32].
  typedef struct packed {
    logic inexact;
    logic underflow;
    logic overflow;
    logic divide_by_zero;
    logic invalid;
  } flags_t;

  // B.DATR.
  typedef struct packed {
    type_e  result_type;
    pad_e   pad;
    round_e rounding;
    logic   saturate;
  } attributes_t;

  // B.IOT. A source is a hand and an age, with 0 the newest.
  typedef struct packed {
    logic [5:0] left;
    logic [5:0] right;
    logic [1:0] hand;
    logic [3:0] size_code;
  } tiles_t;

  // One instruction. A value is the sum of `immediate` and register `source`.
  typedef struct packed {
    word_e       kind;
    logic        compressed;
    logic [4:0]  destination;
    logic [4:0]  source;
    logic [4:0]  stride;
    logic [63:0] immediate;
    logic [1:0]  dimension;
    op_e         op;
    type_e       data_type;
    attributes_t attributes;
    tiles_t      tiles;
  } decoded_t;

  typedef struct packed {
    logic [12:0] valid_rows;
    logic [12:0] valid_columns;
    logic [3:0]  columns_log2;
  } shape_t;

  // A committed tile block, as a pipe takes it.
  typedef struct packed {
    tag_t        tag;
    op_e         op;
    type_e       data_type;
    attributes_t attributes;
    shape_t      shape;
    tile_t       left;
    tile_t       right;
    tile_t       destination;
    logic [3:0]  size_code;
    logic [63:0] base;
    logic [63:0] stride_bytes;
  } job_t;

  typedef struct packed {
    logic        valid;
    tag_t        tag;
    logic [63:0] pc;
    logic [31:0] word;
    logic [63:0] next_pc;
    logic        opens_block;  // its tag stays open until a pipe is done
    logic        writes;
    logic [4:0]  destination;
    logic [63:0] value;
  } retire_t;

  typedef struct packed {
    logic        valid;
    tile_t       tile;
    line_index_t line;
    line_t       data;
    strobe_t     strobe;
  } tile_write_t;

  // Up to a line at any address. Read data comes in the cycle after the grant.
  typedef struct packed {
    logic        valid;
    logic        write;
    logic [63:0] address;
    line_t       data;
    strobe_t     strobe;
  } request_t;

  function automatic logic [1:0] bytes_log2(type_e data_type);
    unique case (data_type)
      TypeFp32, TypeS32, TypeU32:           return 2'd2;
      TypeFp16, TypeBf16, TypeS16, TypeU16: return 2'd1;
      default:                              return 2'd0;
    endcase
  endfunction

  function automatic logic is_integer(type_e data_type);
    return data_type inside {TypeS32, TypeS16, TypeS8, TypeU32, TypeU16, TypeU8};
  endfunction

  // TilePadValueForDataType, repeated to fill 32 bits.
  function automatic logic [31:0] pad_bits(pad_e pad, type_e data_type);
    logic [31:0] most, least;
    unique case (data_type)
      TypeFp16: {most, least} = {{2{16'h7bff}}, {2{16'hfbff}}};
      TypeBf16: {most, least} = {{2{16'h7f7f}}, {2{16'hff7f}}};
      TypeE4m3: {most, least} = {{4{8'h7e}}, {4{8'hfe}}};
      TypeE5m2: {most, least} = {{4{8'h7b}}, {4{8'hfb}}};
      TypeS32:  {most, least} = {32'h7fff_ffff, 32'h8000_0000};
      TypeS16:  {most, least} = {{2{16'h7fff}}, {2{16'h8000}}};
      TypeS8:   {most, least} = {{4{8'h7f}}, {4{8'h80}}};
      default:  {most, least} = {32'hffff_ffff, 32'h0};
    endcase
    return pad == PadMax ? most : pad == PadMin ? least : '0;
  endfunction

endpackage
