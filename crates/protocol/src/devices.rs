//! Ops and frames about paired devices and the daemon's token.

use macro_rules_attribute::apply;

#[apply(request!)]
pub struct PairStart {}

/// A code that pairs one device, through `POST /api/pair`.
#[apply(wire!)]
pub struct Pairing {
    pub code: String,
    pub expires_at: u64,
}

#[apply(request!)]
pub struct LoginStart {}

/// A code for the link `<address>/remote#login=<code>`.
#[apply(wire!)]
pub struct Login {
    pub code: String,
    pub expires_at: u64,
}

#[apply(request!)]
pub struct DeviceList {}

/// The paired devices, oldest first. Local clients also receive it when it changes.
#[apply(wire!)]
pub struct Devices {
    pub devices: Vec<Device>,
}

/// A paired device.
#[apply(wire!)]
pub struct Device {
    pub id: String,
    pub name: String,
    pub paired_at: u64,
}

#[apply(request!)]
pub struct DeviceRevoke {
    pub device: String,
}

#[apply(wire!)]
pub struct DeviceRevoked {
    pub device: String,
}

#[apply(request!)]
pub struct TokenRotate {}
