// Retires one word a cycle, in order. Gathers each tile block's header, and hands the block to a
// pipe when the next BSTART or BSTOP commits it.
module tile_front_end
  import round_pkg::*;
  import tile_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  bug_e        bug_i,
  input  logic [63:0] boot_pc_i,

  output logic [63:0] pc_o,
  input  logic        word_valid_i,
  input  logic [31:0] word_i,
  output retire_t     retire_o,
  output logic        unsupported_o,

  input  logic [15:0] busy_tags_i,
  output logic        job_valid_o,
  output job_t        job_o,
  input  logic        job_ready_i
);

  typedef struct packed {
    logic             open;
    tag_t             tag;
    op_e              op;
    type_e            data_type;
    attributes_t      attributes;
    logic [2:0][12:0] dimensions;  // 0 where omitted
    logic             has_pointers;
    logic [63:0]      base;
    logic [63:0]      stride_bytes;
    tiles_t           tiles;
  } header_t;

  logic [63:0] registers_q[24];
  logic [3:0]  next_place_q[4];
  shape_t      shapes_q[Tiles];
  header_t     header_q;
  tag_t        tag_q;

  decoded_t    decoded;
  logic [63:0] value;

  tile_decoder u_decoder (.word_i, .decoded_o(decoded));
  assign value = registers_q[decoded.source] + decoded.immediate;

  // Each hand is a ring, so a tile's name is its distance from the newest.
  function automatic tile_t tile_named(logic [5:0] name);
    return {name[5:4], next_place_q[name[5:4]] - 4'd1 - name[3:0]};
  endfunction

  function automatic logic [3:0] log2(logic [12:0] power_of_two);
    log2 = '0;
    for (int i = 1; i < 13; i++) if (power_of_two[i]) log2 = 4'(i);
  endfunction

  tile_t       left;
  shape_t      shape;
  logic [12:0] columns;
  attributes_t attributes;
  logic        stale, implemented;

  assign stale = bug_i == BugStaleSource && header_q.op inside {OpAdd, OpConvert};
  assign left  = tile_named({header_q.tiles.left[5:4], header_q.tiles.left[3:0] + 4'(stale)});

  always_comb begin
    columns = header_q.dimensions[2] != '0 ? header_q.dimensions[2] : header_q.dimensions[0];
    shape = '{
      valid_columns: header_q.dimensions[0] != '0 ? header_q.dimensions[0] : 13'd1,
      valid_rows:    header_q.dimensions[1] != '0 ? header_q.dimensions[1] : 13'd1,
      columns_log2:  log2(columns)
    };
    if (header_q.op == OpStore) shape = shapes_q[left];

    attributes = header_q.attributes;
    if (header_q.op != OpConvert) attributes.result_type = header_q.data_type;
    if (attributes.rounding == RoundDefault) begin
      attributes.rounding = is_integer(attributes.result_type) ? RoundToZero : RoundNearestEven;
    end

    unique case (header_q.op)
      OpAdd: implemented = is_integer(header_q.data_type);
      OpConvert: begin
        implemented = header_q.data_type == TypeFp32 && attributes.result_type inside
            {TypeFp16, TypeBf16, TypeE4m3, TypeE5m2, TypeS32, TypeS8};
      end
      default: begin
        implemented = attributes.pad == PadNull && (is_integer(header_q.data_type) ||
            header_q.data_type inside {TypeFp32, TypeFp16, TypeBf16, TypeE4m3, TypeE5m2});
      end
    endcase
  end

  assign job_o = '{
    tag:          header_q.tag,
    op:           header_q.op,
    data_type:    header_q.data_type,
    attributes:   attributes,
    shape:        shape,
    left:         left,
    right:        tile_named(header_q.tiles.right),
    destination:  {header_q.tiles.hand, next_place_q[header_q.tiles.hand]},
    size_code:    header_q.tiles.size_code,
    base:         header_q.base,
    stride_bytes: header_q.has_pointers ? header_q.stride_bytes :
                  64'd1 << shape.columns_log2 << bytes_log2(header_q.data_type)
  };

  logic ends_block, commits, tag_free, ready;

  assign ends_block    = decoded.kind inside {WordStartScalar, WordStartTile, WordStop};
  assign commits       = ends_block && header_q.open;
  assign unsupported_o = word_valid_i && (decoded.kind == WordUnsupported || commits && !implemented);
  assign tag_free      = !busy_tags_i[tag_q] && !(header_q.open && header_q.tag == tag_q);
  assign ready         = word_valid_i && tag_free && !unsupported_o;
  assign job_valid_o   = ready && commits;

  assign retire_o = '{
    valid:       ready && (!commits || job_ready_i),
    tag:         tag_q,
    pc:          pc_o,
    word:        decoded.compressed ? 32'(word_i[15:0]) : word_i,
    next_pc:     pc_o + (decoded.compressed ? 64'd2 : 64'd4),
    opens_block: decoded.kind == WordStartTile,
    writes:      decoded.kind == WordScalar && decoded.destination != '0,
    destination: decoded.destination,
    value:       value
  };

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      pc_o         <= boot_pc_i;
      tag_q        <= '0;
      header_q     <= '0;
      registers_q  <= '{default: '0};
      next_place_q <= '{default: '0};
    end else begin
      if (retire_o.valid || !tag_free) tag_q <= tag_q + 1'b1;
      if (retire_o.valid) begin
        pc_o <= retire_o.next_pc;
        if (retire_o.writes) registers_q[decoded.destination] <= value;
        if (commits && header_q.op != OpStore) begin
          next_place_q[header_q.tiles.hand] <= next_place_q[header_q.tiles.hand] + 1'b1;
        end
        unique case (decoded.kind)
          WordStartTile: begin
            header_q <= '{
              open:         1'b1,
              tag:          tag_q,
              op:           decoded.op,
              data_type:    decoded.data_type,
              attributes:   '{TypeNone, PadNull, RoundDefault, 1'b0},
              dimensions:   '0,
              has_pointers: 1'b0,
              base:         '0,
              stride_bytes: '0,
              tiles:        '0
            };
          end
          WordStartScalar, WordStop: header_q.open <= 1'b0;
          WordAttributes: header_q.attributes <= decoded.attributes;
          WordDimension: header_q.dimensions[decoded.dimension] <= value[12:0];
          WordPointers: begin
            header_q.has_pointers <= 1'b1;
            header_q.base         <= value;
            header_q.stride_bytes <= registers_q[decoded.stride];
          end
          WordTiles: header_q.tiles <= decoded.tiles;
          default: ;
        endcase
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (job_valid_o && job_ready_i && header_q.op != OpStore) shapes_q[job_o.destination] <= shape;
  end

endmodule
