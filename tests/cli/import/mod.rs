mod copies;
mod files;
mod folder;
mod merging;
