//! `tilecosim diff` on two tensors.

use std::io::Write;
use std::path::{Path, PathBuf};

use tilecosim::base::text::number;
use tilecosim::check::{Kind, Mismatch, Site};
use tilecosim::cosim::{Folder, Options, Summary};
use tilecosim::num::DType;
use tilecosim::program::npy::is_numpy_name;
use tilecosim::settings::Settings;
use tilecosim::{Error, Result, explain};

use crate::cli::common::{Trouble, print};
use crate::tensor::{Comparison, Finding, Outcome, Tensor, Tolerance};

#[derive(Clone)]
struct Extents(Vec<u64>);

fn extents(text: &str) -> Result<Extents> {
    let list = text.trim().trim_matches(['(', ')', '[', ']']).split(['x', 'X', '×', ',']);
    let extents = list.map(str::trim).filter(|it| !it.is_empty()).map(number);
    extents.collect::<Result<_>>().map(Extents)
}

#[derive(clap::Args)]
#[group(id = "tensors", multiple = true)]
#[command(next_help_heading = "For .npy files, and raw ones")]
pub struct Args {
    /// The type of the elements, such as FP16 [default: that of ACTUAL]
    #[arg(long = "type", value_name = "TYPE", visible_alias = "dtype")]
    dtype: Option<DType>,
    /// The shape in decimal, such as 64x128 [default: that of ACTUAL]
    #[arg(long, value_name = "SHAPE", value_parser = extents)]
    shape: Option<Extents>,
    #[command(flatten)]
    tolerance: Tolerance,
    /// Write a self-contained page with a heat map, if they differ
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Args {
    /// Whether the files are tensors and not traces.
    pub fn apply_to(&self, paths: [&Path; 2]) -> Result<bool> {
        let is_described = self.dtype.is_some() || self.shape.is_some();
        let are_tensors = is_described || paths.into_iter().any(is_numpy_name);
        if !are_tensors && (self.tolerance.is_given() || self.html.is_some()) {
            return Err(Error::usage(
                "--html and the bounds are for tensors: name .npy files, or give --type and --shape",
            ));
        }
        Ok(are_tensors)
    }

    /// Compares the tensors, and prints the mismatch if there is one.
    pub fn compare(
        &self,
        paths: [&Path; 2],
        folder: Option<&mut Folder>,
        json: bool,
        out: &mut dyn Write,
    ) -> Result<Outcome, Trouble> {
        let shape = self.shape.as_ref().map(|extents| &extents.0[..]);
        let [expected, actual] = &Tensor::read_pair(paths, self.dtype, shape)?;
        let comparison = Comparison { expected, actual, tolerance: &self.tolerance };
        let (options, tally) = (Options::new(Settings::default()), comparison.tally());
        let (isa, mut judge) = (options.settings.isa, options.judge());
        comparison.count(&tally, &mut judge);

        let empty = (!judge.has_compared_a_result()).then(|| {
            let message = "nothing compared: the tensors have no elements";
            let mismatch = Mismatch::new(isa, Kind::NothingCompared, Site::default(), message);
            Finding { mismatch, image: None }
        });
        if let Some(Finding { mismatch, image }) = empty.or_else(|| comparison.finding(isa, &tally))
        {
            judge.fail(&mismatch);
            folder.map_or(Ok(()), |folder| folder.append(&mismatch))?;
            print(out, &mismatch, json)?;
            if let Some(path) = &self.html {
                let page = explain::page_of_tensor(&mismatch, image.as_ref());
                std::fs::write(path, page).map_err(|cause| Error::io(path, cause))?;
            }
        }
        let mut summary = Summary::of(&options, &judge, true);
        summary.steps = 1;
        Ok(Outcome { summary, tensor: tally })
    }
}
