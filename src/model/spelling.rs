use super::Name;

/// A local model may be named by its path, on any platform. Only the last part is ever kept.
pub fn without_folders(model: &str) -> &str {
    model.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(model)
}

pub fn drop_folders(model: &mut Name) {
    if memchr::memchr2(b'/', b'\\', model.as_bytes()).is_some() {
        *model = Name::new(without_folders(model));
    }
}
