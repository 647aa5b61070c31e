// The bench of the sample with two PEs and a DMA engine. Each PE is an instruction stream.
module pair_tb;

  logic                clk, rst_n, done;
  logic [1:0]          master;
  pair_pkg::access_t   access;
  pair_pkg::activity_t activity[2];

  pair_system u_system (
    .clk_o     (clk),
    .rst_no    (rst_n),
    .activity_o(activity),
    .access_o  (access),
    .master_o  (master),
    .done_o    (done)
  );

  tilecosim_if #(
    .Steps(2), .Values(2), .Beats(4), .Closes(2), .Issues(2), .Replays(2), .Interrupts(2)
  ) bus (.clk, .rst_n);
  pair_probe u_probe (.bus, .activity, .access, .master);
  tilecosim_checker #(.Options("streams=2 other_masters=yes")) u_checker (.bus, .done);

  initial begin
    @(posedge rst_n);
    popcount_pkg::prepare(u_checker.cosim, u_system.program_file, u_system.arguments);
    wait (done);
    #10 $finish;
  end

endmodule
