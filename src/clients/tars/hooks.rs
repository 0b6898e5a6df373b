//! TARS runs nothing at the end of a turn, so it is only scanned.

use super::Tars;
use crate::clients::hooks::Hooks;

impl Hooks for Tars {}
