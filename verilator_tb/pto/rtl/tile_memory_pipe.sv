// TLOAD and TSTORE: one request for each row, or for each line of a longer row.
module tile_memory_pipe
  import tile_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  bug_e        bug_i,

  input  logic        start_i,
  input  logic        busy_i,
  input  logic        store_i,
  input  type_e       data_type_i,
  input  shape_t      shape_i,
  input  tile_t       destination_i,
  input  logic [63:0] base_i,
  input  logic [63:0] stride_bytes_i,
  output logic        done_o,

  output line_index_t read_line_o,
  input  line_t       read_data_i,
  output tile_write_t write_o,

  output request_t    request_o,
  input  logic        grant_i,
  input  line_t       load_data_i
);

  logic [12:0] row_q, column_byte_q;
  logic [63:0] row_offset_q;
  logic        sent_q;

  logic [12:0] row_bytes, valid_bytes, bytes_left;
  logic [11:0] offset;
  logic        ends_row, last_row;

  assign row_bytes = 13'd1 << shape_i.columns_log2 << bytes_log2(data_type_i);
  assign valid_bytes = bug_i == BugStrayStore && store_i ?
      row_bytes : shape_i.valid_columns << bytes_log2(data_type_i);
  assign bytes_left = valid_bytes - column_byte_q;
  assign ends_row   = bytes_left <= 13'(LineBytes);
  assign last_row   = row_q == shape_i.valid_rows - 1'b1;

  // A row is a power of two long, so no request crosses a line of the tile.
  assign offset      = 12'(row_q * row_bytes + column_byte_q);
  assign read_line_o = offset[11:6];

  assign request_o = '{
    valid:   busy_i && !sent_q,
    write:   store_i,
    address: base_i + row_offset_q + 64'(column_byte_q),
    data:    read_data_i >> {offset[5:0], 3'b0},
    strobe:  bug_i == BugShortStore && store_i && last_row ? '0 : ~({LineBytes{1'b1}} << bytes_left)
  };

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {row_q, column_byte_q, row_offset_q, sent_q} <= '0;
    end else if (request_o.valid && grant_i) begin
      column_byte_q <= ends_row ? '0 : column_byte_q + 13'(LineBytes);
      if (ends_row) begin
        row_q        <= row_q + 1'b1;
        row_offset_q <= row_offset_q + stride_bytes_i;
        sent_q       <= last_row;
      end
    end
  end

  // The load whose data arrives in this cycle.
  logic        loading_q;
  logic [11:0] load_offset_q;
  strobe_t     load_strobe_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) loading_q <= 1'b0;
    else loading_q <= request_o.valid && grant_i && !store_i;
  end

  always_ff @(posedge clk_i) begin
    load_offset_q <= offset;
    load_strobe_q <= request_o.strobe;
  end

  assign write_o = '{
    valid:  loading_q,
    tile:   destination_i,
    line:   load_offset_q[11:6],
    data:   load_data_i << {load_offset_q[5:0], 3'b0},
    strobe: load_strobe_q << load_offset_q[5:0]
  };
  assign done_o = busy_i && sent_q;

endmodule
