// A small PTO 0.58.3 tile unit. Words retire in order; tile blocks run in a memory pipe and a
// compute pipe, which finish in any order.
module tile_unit
  import tile_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  bug_e        bug_i,
  input  logic [63:0] boot_pc_i,
  input  logic [63:0] end_pc_i,
  input  logic        stall_i,  // holds the compute pipe

  output logic [63:0] pc_o,
  input  logic        word_valid_i,
  input  logic [31:0] word_i,

  output request_t    request_o,
  input  logic        grant_i,
  input  line_t       load_data_i,

  output retire_t     retire_o,
  output flags_t      status_o,  // sticky, and including a block that is done in this cycle
  output logic        done_o,
  output logic        unsupported_o
);

  job_t        job, memory_job_q, compute_job_q;
  logic        job_valid, job_ready, for_memory, idle;
  logic        memory_start, memory_busy_q, memory_done;
  logic        compute_start, compute_busy_q, compute_done;
  logic [15:0] busy_tags;

  assign busy_tags = 16'(memory_busy_q) << memory_job_q.tag | 16'(compute_busy_q) << compute_job_q.tag;

  tile_front_end u_front_end (
    .clk_i,
    .rst_ni,
    .bug_i,
    .boot_pc_i,
    .pc_o,
    .word_valid_i(word_valid_i && pc_o != end_pc_i),
    .word_i,
    .retire_o,
    .unsupported_o,
    .busy_tags_i (busy_tags),
    .job_valid_o (job_valid),
    .job_o       (job),
    .job_ready_i (job_ready)
  );

  // Whether `user` reads or writes the tile that `writer` writes.
  // verilator lint_off UNUSEDSIGNAL
  function automatic logic touches(job_t user, job_t writer);
    return writer.op != OpStore && (user.op != OpLoad && user.left == writer.destination ||
                                    user.op == OpAdd && user.right == writer.destination ||
                                    user.op != OpStore && user.destination == writer.destination);
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  job_t other_job;

  assign for_memory = job.op inside {OpLoad, OpStore};
  assign other_job  = for_memory ? compute_job_q : memory_job_q;
  assign job_ready  = !(for_memory ? memory_busy_q : compute_busy_q) &&
                      (idle || !(touches(job, other_job) || touches(other_job, job)));

  assign memory_start  = job_valid && job_ready && for_memory;
  assign compute_start = job_valid && job_ready && !for_memory;
  assign idle          = !memory_busy_q && !compute_busy_q;
  assign done_o        = idle && pc_o == end_pc_i;

  // Only the compute pipe raises flags, so they arrive in program order.
  flags_t compute_flags, status_q;

  assign status_o = compute_done ? status_q | compute_flags : status_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {memory_busy_q, compute_busy_q, status_q} <= '0;
    end else begin
      memory_busy_q  <= memory_start || memory_busy_q && !memory_done;
      compute_busy_q <= compute_start || compute_busy_q && !compute_done;
      status_q       <= status_o;
    end
  end

  always_ff @(posedge clk_i) begin
    if (memory_start) memory_job_q <= job;
    if (compute_start) compute_job_q <= job;
  end

  line_index_t memory_line, compute_line;
  line_t       read_data[3];
  tile_write_t memory_write, compute_write;

  tile_file u_file (
    .clk_i,
    .read_tile_i('{memory_job_q.left, compute_job_q.left, compute_job_q.right}),
    .read_line_i('{memory_line, compute_line, compute_line}),
    .read_data_o(read_data),
    .write_i    ('{memory_write, compute_write})
  );

  tile_memory_pipe u_memory_pipe (
    .clk_i,
    .rst_ni,
    .bug_i,
    .start_i       (memory_start),
    .busy_i        (memory_busy_q),
    .store_i       (memory_job_q.op == OpStore),
    .data_type_i   (memory_job_q.data_type),
    .shape_i       (memory_job_q.shape),
    .destination_i (memory_job_q.destination),
    .base_i        (memory_job_q.base),
    .stride_bytes_i(memory_job_q.stride_bytes),
    .done_o        (memory_done),
    .read_line_o   (memory_line),
    .read_data_i   (read_data[0]),
    .write_o       (memory_write),
    .request_o,
    .grant_i,
    .load_data_i
  );

  tile_compute_pipe u_compute_pipe (
    .clk_i,
    .rst_ni,
    .bug_i,
    .stall_i,
    .start_i      (compute_start),
    .busy_i       (compute_busy_q),
    .convert_i    (compute_job_q.op == OpConvert),
    .data_type_i  (compute_job_q.data_type),
    .attributes_i (compute_job_q.attributes),
    .shape_i      (compute_job_q.shape),
    .destination_i(compute_job_q.destination),
    .size_code_i  (compute_job_q.size_code),
    .done_o       (compute_done),
    .flags_o      (compute_flags),
    .read_line_o  (compute_line),
    .left_i       (read_data[1]),
    .right_i      (read_data[2]),
    .write_o      (compute_write)
  );

endmodule
