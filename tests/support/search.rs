//! Searching every byte of a machine, git's objects included.

use super::Machine;

impl Machine {
    /// The files whose name or content has `text`, and the git repos with an object that has it,
    /// whether anything reaches that object or not.
    pub fn places_holding(&self, text: &str) -> Vec<String> {
        let has_text = |bytes: &[u8]| memchr::memmem::find(bytes, text.as_bytes()).is_some();
        let mut places = Vec::new();
        for entry in walkdir::WalkDir::new(self.home()) {
            let path = entry.unwrap().into_path();
            let is_repo = path.join("objects").is_dir() && path.join("HEAD").is_file();
            let content = if is_repo {
                let git = self.program("git", &path).arg("--git-dir=.");
                let objects = git.args(&["cat-file", "--batch-all-objects", "--batch"]);
                objects.run().ok().stdout.into_bytes()
            } else if path.is_file() {
                std::fs::read(&path).unwrap()
            } else {
                Vec::new()
            };
            if has_text(&content) || has_text(path.as_os_str().as_encoded_bytes()) {
                places.push(path.display().to_string());
            }
        }
        places
    }
}
