//! The token counts as every table, file and database names them.

use super::Usage;

impl Usage {
    /// Each column's name and count; `None` where the client did not record it.
    pub fn token_columns(&self) -> [(&'static str, Option<u64>); 5] {
        let prompt = |count| self.knows_prompt().then_some(count);
        let output = |count| self.knows_output().then_some(count);
        [
            ("input", prompt(self.tokens.input)),
            ("cache_read", prompt(self.tokens.cache_read)),
            ("cache_write", prompt(self.tokens.cache_write)),
            ("output", output(self.tokens.output)),
            ("reasoning", output(self.tokens.reasoning)),
        ]
    }
}
