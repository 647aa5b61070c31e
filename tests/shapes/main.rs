//! Reductions, expands, rearrangements, sorts, histograms and quantisation.

#[path = "../matrix/bench.rs"]
#[expect(dead_code, reason = "only the matrix tests load CUBE layouts")]
mod bench;
mod copies;
mod expands;
mod histogram;
mod lanes;
#[path = "../matrix/oracle.rs"]
#[expect(dead_code, reason = "only the matrix tests need its products")]
mod oracle;
mod quantize;
mod rearrange;
mod reduce;
mod rig;
mod softmax;
mod sort;
mod special;
