//! End-to-end tests of the built binary.

#[cfg(test)]
mod agents;
#[cfg(test)]
mod artifacts;
#[cfg(test)]
mod built_in;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod campaign;
#[cfg(test)]
mod cli;
#[cfg(test)]
mod context;
#[cfg(test)]
mod devices;
#[cfg(test)]
mod dispatch;
#[cfg(test)]
mod docs;
#[cfg(test)]
mod engine;
#[cfg(test)]
mod engines;
#[cfg(test)]
mod extensions;
#[cfg(test)]
mod files;
#[cfg(test)]
mod fronts;
#[cfg(test)]
mod gateway;
#[cfg(test)]
mod git;
#[cfg(test)]
mod http;
#[cfg(test)]
mod notebook;
#[cfg(test)]
mod page;
#[cfg(test)]
mod projects;
#[cfg(test)]
mod real_model;
#[cfg(test)]
mod relay_link;
#[cfg(test)]
mod relay_server;
#[cfg(test)]
mod released;
#[cfg(test)]
mod requirements;
#[cfg(test)]
mod sandbox;
#[cfg(test)]
mod server;
#[cfg(test)]
mod sessions;
#[cfg(test)]
mod shipping;
#[cfg(test)]
mod support;
#[cfg(test)]
mod terminals;
#[cfg(test)]
mod tools;
#[cfg(test)]
mod uploads;
