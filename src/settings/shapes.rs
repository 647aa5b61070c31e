//! The open points of reductions, rearrangements, quantisation and histograms.

crate::choice! {
    /// How a maximum or minimum treats terms that are all NaNs.
    pub enum NanExtreme { Fold = "fold", Canonical = "canonical" }
}

crate::group! {
    /// The open points of reductions.
    pub struct ReduceChoices {
        /// The maximum or minimum of NaNs alone. The hardware profile, which rules numerics, asks
        /// for the canonical NaN and the lowest index. By the fold that PTO's contract and ASL give,
        /// a lone NaN keeps its bits and raises nothing, and an index may point at a later canonical
        /// NaN.
        nan_extreme: NanExtreme = NanExtreme::Canonical,
    }
}

crate::choice! {
    /// Where a result's dimension comes from if its LB is not set.
    pub enum OmittedDims { Written = "written", Source = "source" }
}

crate::group! {
    /// The open points of PTO's rearrangements.
    pub struct RearrangeChoices {
        /// What an omitted LB means to TEXTRACT, TTRANS, TGATHER, TSCATTER and TPART*. By the
        /// written rules LB0 is required, LB1 is 1 and LB2 is LB0; the ASL takes each from the
        /// first source.
        omitted_dims: OmittedDims = OmittedDims::Written,
    }
}

crate::choice! {
    /// Whose rules decide a result that is out of range or no number.
    pub enum QuantizeRange { Reference = "reference", Conversion = "conversion" }
}

crate::group! {
    /// The open points of PTO's quantisation.
    pub struct QuantizeChoices {
        /// NaN, infinity and overflow in TQUANT and TDEQUANT. In the ASL's reference functions NaN
        /// gives 0, infinity clamps even without Sat, a clamped or wrapped number raises no OF, and
        /// FP32 overflows to infinity in every mode. The decision record has them follow TCVT.
        quantize_range: QuantizeRange = QuantizeRange::Reference,
    }
}

crate::choice! {
    /// What becomes of a count that its type cannot hold.
    pub enum CountOverflow { Wrap = "wrap", Saturate = "saturate" }
}

crate::group! {
    /// The open points of LinxISA's histograms.
    pub struct HistogramChoices {
        /// What THISTOGRAM writes for a count above 255 in a U8 result. The manual is silent, and
        /// its other integer results wrap.
        histogram_overflow: CountOverflow = CountOverflow::Wrap,
    }
}
