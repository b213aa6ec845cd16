//! The ways in which tools of this kind fail their users, each with its right result.

mod access;
mod collections;
mod damage;
mod databases;
mod dbase;
mod files;
mod fixed;
mod html;
mod json;
mod paradox;
mod untidy;
mod values;
mod workbooks;
mod xml;
