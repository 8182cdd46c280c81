//! `_sysconfig`: how the runtime was built.

use crate::prelude::*;

pub struct SysConfig;

/// How the runtime was built.
#[module(name = "_sysconfig")]
impl SysConfig {
    /// The build settings that decide which extensions can be loaded.
    #[function]
    fn config_vars() -> PyResult<Owned<Dict>> {
        let variables = Dict::new()?;
        variables.set_str("Py_GIL_DISABLED", 0)?;
        variables.set_str("Py_DEBUG", 0)?;
        if cfg!(windows) {
            variables.set_str("SOABI", "cp314-win_amd64")?;
            variables.set_str("EXT_SUFFIX", ".cp314-win_amd64.pyd")?;
        }
        Ok(variables)
    }
}
