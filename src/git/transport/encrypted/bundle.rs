//! Git bundles: some commits with their objects in one file, as `git help format-bundle` describes.
//!
//! The header is written and read here, because `git bundle` needs a ref for the commit and starts
//! several programs. Git itself writes and reads the pack.

use git2::ObjectFormat;

use crate::error::Result;
use crate::git::{Git, ObjectId, Objects};

const SHA1_START: &str = "# v2 git bundle\n";
const SHA256_START: &str = "# v3 git bundle\n@object-format=sha256\n";
/// The branch inside every bundle, whatever the remote's branch is called.
const BRANCH: &str = " refs/heads/main\n";

pub struct Bundle {
    /// The commit whose history a reader must already have. `None` if the bundle has it all.
    pub base: Option<ObjectId>,
    pub tip: ObjectId,
    pack: Vec<u8>,
}

impl Bundle {
    /// The commits that `tip` adds to `base`.
    pub fn of(objects: &Objects, base: Option<ObjectId>, tip: ObjectId) -> Result<Self> {
        let excluded = base.map(|base| format!("^{base}\n")).unwrap_or_default();
        let output = Git::in_git_dir(&objects.git_dir)
            .args(["pack-objects", "--quiet", "--stdout", "--revs"])
            .args(["--thin", "--delta-base-offset"])
            .input(format!("{tip}\n{excluded}"))
            .output(&[0])?;
        Ok(Self {
            base,
            tip,
            pack: output.stdout,
        })
    }

    /// Adds the bundle's objects to a repo that has its base. They appear all at once, so a repo
    /// that has the tip has its whole history.
    pub fn unpack_into(self, objects: &Objects) -> Result<()> {
        objects.add_pack(self.pack)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let start = match self.tip.format() {
            ObjectFormat::Sha256 => SHA256_START,
            _ => SHA1_START,
        };
        let base = self.base.map(|base| format!("-{base}\n"));
        let header = format!("{start}{}{}{BRANCH}\n", base.unwrap_or_default(), self.tip);
        [header.as_bytes(), &self.pack].concat()
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn parse(mut bytes: Vec<u8>) -> Option<Self> {
        let header_end = memchr::memmem::find(&bytes, b"\n\n")? + 2;
        let pack = bytes.split_off(header_end);
        let header = str::from_utf8(&bytes[..header_end - 1]).ok()?;
        let ids = header
            .strip_prefix(SHA1_START)
            .or(header.strip_prefix(SHA256_START))?
            .strip_suffix(BRANCH)?;
        let (base, tip) = match ids.split_once('\n') {
            Some((base, tip)) => (Some(ObjectId::parse(base.strip_prefix('-')?)?), tip),
            None => (None, ids),
        };
        let tip = ObjectId::parse(tip)?;
        Some(Self { base, tip, pack })
    }
}
