mod files;
mod merging;
