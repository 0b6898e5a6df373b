//! The proxy variables, read as curl reads them. ureq alone would send `http://` through `HTTPS_PROXY`.

use anyhow::{Result, anyhow};
use ureq::Proxy;
use ureq::http::Uri;

use crate::config::Env;

pub fn for_address(address: &Uri, env: &Env) -> Result<Option<Proxy>> {
    let variable = |name: &str| {
        let names = [name.to_owned(), name.to_uppercase()];
        names.into_iter().find_map(|name| Some((env.var(&name)?.to_string_lossy().into_owned(), name)))
    };
    let host = address.host().unwrap_or_default();
    if variable("no_proxy").is_some_and(|(exempt, _)| is_among(host, &exempt)) {
        return Ok(None);
    }
    let scheme = address.scheme_str().unwrap_or_default();
    let chosen = variable(&format!("{scheme}_proxy")).or_else(|| variable("all_proxy"));
    // The value may hold a password, so only the variable is named.
    chosen
        .map(|(url, name)| Proxy::new(&url).map_err(|_| anyhow!("{name} is not the URL of a proxy")))
        .transpose()
}

/// Each name in the list also stands for the hosts below it.
fn is_among(host: &str, list: &str) -> bool {
    let host = format!(".{}", host.trim_matches(['[', ']']).to_lowercase());
    list.to_lowercase()
        .split(',')
        .map(str::trim)
        .any(|name| name == "*" || host.ends_with(&format!(".{}", name.trim_start_matches(['*', '.']))))
}
