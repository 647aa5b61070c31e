//! The settings of matrix products.

pub use crate::num::SumOrder;
use crate::num::{MultiplyAdd, Ratio};

crate::choice! {
    /// Where the bias enters a sum.
    pub enum BiasOrder { Last = "last", First = "first" }
}

crate::choice! {
    /// The precision of an MX element times its scale.
    pub enum Scaling { Exact = "exact", Fp32 = "fp32" }
}

crate::group! {
    /// The open points of matrix products.
    pub struct ProductChoices {
        /// The order in which matrix products and reductions add their terms. PTO's hardware
        /// profile requires ascending index; LinxISA gives no order.
        sum_order: SumOrder = SumOrder::Ascending,
        /// Whether the bias is added to the finished sum or starts it. PTO's hardware profile and
        /// LinxISA's formula add it last.
        bias_order: BiasOrder = BiasOrder::Last,
        /// Whether an MX element times its scale stays exact, or is rounded to FP32 and so may
        /// overflow or vanish. PTO's hardware profile names one rounding for each term.
        mx_scaling: Scaling = Scaling::Exact,
        /// Whether the sum of a float matrix product raises flags. PTO's hardware profile reports
        /// every IEEE condition, while its ASL records only those of B.FPATR.
        product_flags: bool = true,
        /// Whether B.DATR's RMode and Sat govern a matrix product's sum. B.FPATR's contract gives
        /// them to the final conversion alone, while the ASL passes them to a hook that drops them.
        product_controls: bool = false,
        /// How far the DUT's float products and sums may be from the exact sum, in multiples of the
        /// unit roundoff times |C| + Σ|a·b|. With 0 they must have the model's bits.
        sum_error: Ratio = Ratio::ZERO,
    }
}

crate::choice! {
    /// Whose rules B.FPATR's conversions to floats follow at the ends of the range.
    pub enum Encoder { Asl = "asl", Ieee = "ieee" }
}

crate::group! {
    /// The open points of PTO's matrix products.
    pub struct PtoProductChoices {
        /// How B.FPATR converts to floats. The ASL, which the hardware profile calls bit-exact,
        /// overflows to infinity in every mode, overflows FP8 and detects tininess before rounding,
        /// and drops the sign of an E4M3 underflow. `ieee` converts as TCVT does.
        fpatr_encoder: Encoder = Encoder::Asl,
    }
}

crate::choice! {
    /// What gives the physical side of a matrix operand.
    pub enum OperandShape { Producer = "producer", Size = "size" }
}

crate::choice! {
    /// What LB2 counts when both operands have 4-bit types.
    pub enum PackedK { Elements = "elements", Bytes = "bytes" }
}

crate::choice! {
    /// What a product's ACC must have room for.
    pub enum AccSize { Elements = "elements", Fractals = "fractals" }
}

crate::choice! {
    /// What ACCCVT's LB0 counts.
    pub enum FirstDim { Rows = "rows", Columns = "columns" }
}

crate::choice! {
    /// The values of which ACCCVT takes each row's maximum.
    pub enum RowMaxOf { Scaled = "scaled", Raw = "raw" }
}

crate::group! {
    /// The open points of LinxISA's matrix products.
    pub struct LinxProductChoices {
        /// Whether a matrix product rounds each term before it adds it. The manual's loop is
        /// written so, and it gives no other rule. This takes the place of `multiply_add`.
        matrix_multiply_add: MultiplyAdd = MultiplyAdd::TwoRoundings,
        /// Where a matrix block finds the physical rows of A and columns of B, which its header
        /// lacks: in the block that made the tile, or from K and the tile's size. Upstream's kernel
        /// with run-time M, N and K on fixed tiles needs the first. Full tiles suit both.
        matrix_shape: OperandShape = OperandShape::Producer,
        /// What K counts when both operands have 4-bit types. The manual counts elements, and
        /// upstream's HiF4 kernels pass bytes.
        packed_k: PackedK = PackedK::Elements,
        /// Whether ACC must hold whole 16x16 fractals, or only the M x N elements. The manual's
        /// TGEMV examples give it less than one fractal.
        acc_size: AccSize = AccSize::Elements,
        /// What ACCCVT's LB0 counts. The manual and the compiler put rows there; the tile library's
        /// own assembly and LinxISA 0.57 put columns.
        acccvt_lb0: FirstDim = FirstDim::Rows,
        /// Whether ACCCVT takes row maxima after or before it scales. The manual does not say, and
        /// LinxISA 0.57 takes them after.
        acccvt_row_max: RowMaxOf = RowMaxOf::Scaled,
    }
}
