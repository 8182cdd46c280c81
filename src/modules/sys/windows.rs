//! What `sys` has only on Windows.

use super::Sys;
use crate::modules::arguments::Decoded;
use crate::os::system::{self, Version};
use crate::prelude::*;
use crate::runtime::PYTHON_VERSION;

struct_sequence! {
    /// The version of Windows.
    WindowsVersion "sys.getwindowsversion" [major minor build platform service_pack]
    [service_pack_major service_pack_minor suite_mask product_type platform_version] flags(DISALLOW_INSTANTIATION)
}

pub(super) fn add(module: &Module) -> PyResult<()> {
    let [major, minor, _] = PYTHON_VERSION;
    module.add("winver", format!("{major}.{minor}"))?;
    module.add("_vpath", "")
}

#[methods(FUNCTIONS)]
impl Sys {
    /// The version of Windows that is running.
    #[function]
    fn getwindowsversion() -> PyResult<Owned> {
        let Version {
            numbers: [major, minor, build],
            platform,
            service_pack,
            service_pack_numbers,
            suites,
            product_type,
        } = system::version();
        WindowsVersion::new(values![
            major,
            minor,
            build,
            platform,
            Decoded(service_pack),
            service_pack_numbers[0],
            service_pack_numbers[1],
            suites,
            product_type,
            (major, minor, build)
        ])
    }
}
