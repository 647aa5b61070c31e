// The c220 sample bench. It feeds the unit a line of assembly at a time, and gives tilecosim the
// same line when the unit retires it.
//
//   +program=FILE  assembly with no labels, directives or jumps; its first line is at pc 0
//   +data=FILE     a $readmemh image, a byte a word, to lay over the test data
//   +seed=N  +bug=NAME  +laps=N  +reset_at=N  as in the PTO bench
module vector_tb;
  import sample_pkg::*;
  import tilecosim_if_pkg::*;
  import vector_pkg::*;
  import vector_text_pkg::*;

  // In the order of bug_e.
  localparam string BugNames = "none status-not-sticky status-pc-field nan-not-zero mask-ignored";

  int unsigned seed = number_plusarg("seed", 1);
  bytes_t data = test_data(seed);
  bug_e bug = bug_e'(planted_bug(BugNames));
  words_t lines = instructions_in(text_plusarg("program", ""));
  string data_file = text_plusarg("data", "");

  logic         clk, rst_n, stall, done, valid;
  logic [63:0]  pc;
  int           next_line;
  string        line;
  instruction_t instruction;
  retire_t      retire;
  request_t     request;
  block_t       load_data;

  sample_clock u_clock (
    .seed_i    (seed),
    .lap_done_i(!valid && next_line == lines.size()),
    .clk_o     (clk),
    .rst_no    (rst_n),
    .stalls_o  (stall),
    .done_o    (done)
  );

  vector_unit u_dut (
    .clk_i        (clk),
    .rst_ni       (rst_n),
    .bug_i        (bug),
    .valid_i      (valid),
    .pc_i         (pc[9:0]),
    .instruction_i(instruction),
    .retire_o     (retire),
    .request_o    (request),
    .grant_i      (!stall),
    .load_data_i  (load_data)
  );

  sample_memory #(.Width(BlockBytes)) u_memory (
    .clk_i    (clk),
    .valid_i  (request.valid),
    .write_i  (request.write),
    .address_i(64'(request.address)),
    .data_i   (request.data),
    .strobe_i (request.strobe),
    .grant_i  (!stall),
    .data_o   (load_data)
  );

  always @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      valid     <= 1'b0;
      next_line <= 0;
    end else if (valid) begin
      valid <= !retire.valid;
    end else if (!stall && next_line < lines.size()) begin
      valid       <= 1'b1;
      pc          <= 4 * 64'(next_line);
      line        <= lines[next_line];
      instruction <= decode(lines[next_line]);
      next_line   <= next_line + 1;
    end
  end

  // One instruction is in flight, so one tag will do. Its stores come before its step.
  tilecosim_if #(.Values(2)) bus (.clk, .rst_n);
  tilecosim_checker #(.Options("isa=c220")) u_checker (.bus, .done);

  // verilator lint_off WIDTH
  assign bus.text[0]   = line;
  assign bus.steps[0]  = step(retire.valid, 0, pc);
  assign bus.values[0] = reg_write(retire.valid && retire.writes, 0, retire.destination, retire.value);
  assign bus.values[1] = value(retire.valid, 0, Status, retire.status);
  assign bus.beats[0]  = beat(request.valid && request.write && !stall, 0, Store, request.address,
                              request.data, request.strobe);
  assign bus.closes[0] = complete(retire.valid, 0);
  // verilator lint_on WIDTH

  initial begin
    u_memory.fill(data);
    u_checker.cosim.write_memory(64'(DataBase), data);
    if (data_file != "") begin
      $readmemh(data_file, u_memory.bytes);
      u_checker.cosim.load(data_file, "readmemh");
    end
    wait (done);
    #10 $finish;
  end

endmodule
