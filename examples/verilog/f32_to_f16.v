// float32 to binary16, rounding to nearest with ties to even.
// Define NO_STICKY for a common fault: the bits below the rounding bit are forgotten.
module f32_to_f16 (
    input  wire [31:0] x,
    output wire [15:0] result
);
  wire        sign = x[31];
  wire [7:0]  exponent = x[30:23];
  wire [22:0] fraction = x[22:0];

  // 113 is the exponent field of 2^-14, the smallest normal half.
  wire        subnormal = exponent < 8'd113;
  wire [7:0]  below = subnormal ? 8'd113 - exponent : 8'd0;
  wire [3:0]  shift = below > 8'd12 ? 4'd12 : below[3:0];
  wire [35:0] aligned = {exponent != 8'd0, fraction, 12'd0} >> shift;

  wire [4:0]  field = subnormal ? 5'd0 : exponent - 8'd112;
  wire [14:0] truncated = {field, aligned[34:25]};
  wire        half = aligned[24];
`ifdef NO_STICKY
  wire        sticky = 1'b0;
`else
  wire        sticky = |aligned[23:0];
`endif
  // A carry out of the fraction raises the exponent, and from 65520 on reaches infinity.
  wire [14:0] rounded = truncated + (half & (sticky | truncated[0]));

  wire        is_nan = exponent == 8'hff && fraction != 23'd0;
  assign result = {sign, is_nan ? {6'h3f, fraction[21:13]} : exponent > 8'd142 ? 15'h7c00 : rounded};
endmodule
