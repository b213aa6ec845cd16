//! A folder or an archive as a destination, with a file for each table.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use crate::catalog::Table;
use crate::connect::{Endpoint, Session, Target, Writer};
use crate::data::{Cancel, Problem, Result, names};
use crate::stream::{Collection, Location, Output, unpack, unwritable};

struct Member {
    path: PathBuf,
    /// Nothing once it has gone into an archive's folder.
    session: Option<Box<dyn Session>>,
    has_rows: bool,
    is_staged: bool,
}

pub struct FolderSession {
    endpoint: Endpoint,
    cancel: Cancel,
    folder: PathBuf,
    /// The files of the format that were there.
    old: Vec<PathBuf>,
    members: Vec<(String, Member)>,
    /// An archive's files, as they will be.
    unpacked: Option<TempDir>,
    archive: Option<Output>,
    has_made_folder: bool,
}

impl FolderSession {
    pub fn begin(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let (location, path) = (&endpoint.location, endpoint.location.path().expect("it holds files"));
        let is_archive = location.collection() == Some(Collection::Archive);
        let unpacked = is_archive.then(tempfile::tempdir).transpose().map_err(unwritable)?;
        let folder = unpacked.as_ref().map_or(path, TempDir::path).to_owned();
        let has_made_folder = !folder.exists();
        if has_made_folder {
            fs::create_dir(&folder).map_err(unwritable)?;
        } else if is_archive && location.has_content() {
            unpack(path, &folder, cancel)?;
        }
        let old = if location.has_content() { endpoint.members()? } else { Vec::new() };
        let old = old.into_iter().map(|member| if is_archive { folder.join(member) } else { member }).collect();
        let (endpoint, cancel) = (endpoint.clone(), cancel.clone());
        Ok(Self { endpoint, cancel, folder, old, members: Vec::new(), unpacked, archive: None, has_made_folder })
    }

    /// The table's session, and its name in its own file.
    fn session(&mut self, table: &str) -> Result<(&mut Member, String)> {
        let known = self.members.iter().position(|(name, _)| names::same(name, table));
        if known.is_none() {
            // So that no more than one file at a time holds rows in memory.
            self.members.iter_mut().filter(|(_, member)| member.has_rows).try_for_each(|(_, member)| member.stage())?;
            let name = self.endpoint.table_name(table);
            let mut old = Vec::from_iter(
                self.old.iter().filter(|path| names::same(&Location::File(path.to_path_buf()).stem(), &name)),
            );
            // Of several in an archive's folders, none is meant.
            if old.len() > 1 {
                old.retain(|path| path.parent() == Some(&self.folder));
            }
            let new = || self.folder.join(format!("{name}.{}", self.endpoint.written_extension()));
            let path = old.first().map_or_else(new, |path| path.to_path_buf());
            let own = Endpoint { location: Location::File(path.clone()), ..self.endpoint.clone() };
            let session = Some(own.provider.begin(&own, &self.cancel)?);
            self.members.push((table.to_owned(), Member { path, session, has_rows: false, is_staged: false }));
        }
        let at = known.unwrap_or(self.members.len() - 1);
        Ok((&mut self.members[at].1, self.endpoint.provider.table_name(table)))
    }

    fn with<T>(&mut self, table: &str, work: impl FnOnce(&mut dyn Session, &str) -> Result<T>) -> Result<T> {
        let (member, name) = self.session(table)?;
        work(member.open()?, &name)
    }

    fn pack(&self) -> Result<Output> {
        let mut output = Output::create(&self.endpoint.location)?;
        let file = output.staged().ok_or_else(|| Problem::usage("an archive must be a plain file"))?;
        let (mut zip, mut written) = (zip::ZipWriter::new(BufWriter::new(file.as_file())), BTreeSet::new());
        // A table's file may have others of its name beside it.
        let stems = BTreeSet::from_iter(self.members.iter().map(|(_, member)| member.path.with_extension("")));
        for folder in BTreeSet::from_iter(stems.iter().filter_map(|stem| stem.parent())) {
            let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unwritable)?;
            let paths = entries.iter().map(fs::DirEntry::path);
            written.extend(paths.filter(|path| path.is_file() && stems.contains(&path.with_extension(""))));
        }
        if let Some(path) = self.endpoint.location.path().filter(|_| self.endpoint.location.has_content()) {
            keep_others(&mut zip, path, |name| !written.contains(&self.folder.join(name))).map_err(unwritable)?;
        }
        for path in &written {
            self.cancel.check()?;
            add_to_zip(&mut zip, path, path.strip_prefix(&self.folder).unwrap_or(path)).map_err(unwritable)?;
        }
        zip.finish().map_err(unwritable)?.into_inner().map_err(|error| unwritable(error.into_error()))?;
        output.sync().map(|()| output)
    }
}

/// They are copied as they are stored, with their dates and permissions.
fn keep_others(
    zip: &mut zip::ZipWriter<impl io::Write + io::Seek>,
    old: &Path,
    is_kept: impl Fn(PathBuf) -> bool,
) -> io::Result<()> {
    let mut old = zip::ZipArchive::new(io::BufReader::new(File::open(old)?))?;
    zip.set_raw_comment(old.comment().into())?;
    for at in 0..old.len() {
        let entry = old.by_index_raw(at)?;
        if entry.enclosed_name().is_none_or(&is_kept) {
            zip.raw_copy_file(entry)?;
        }
    }
    Ok(())
}

fn add_to_zip(zip: &mut zip::ZipWriter<impl io::Write + io::Seek>, path: &Path, name: &Path) -> io::Result<()> {
    let (mut file, now) = (File::open(path)?, jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()));
    let [month, day, hour, minute] = [now.month(), now.day(), now.hour(), now.minute()].map(i8::cast_unsigned);
    let now = zip::DateTime::from_date_and_time(now.year().cast_unsigned(), month, day, hour, minute, 0);
    let options = SimpleFileOptions::default().compression_level(Some(3)).last_modified_time(now.unwrap_or_default());
    zip.start_file_from_path(name, options.large_file(file.metadata()?.len() > u64::from(u32::MAX / 2)))?;
    io::copy(&mut io::BufReader::with_capacity(1 << 18, &mut file), zip).map(drop)
}

impl Member {
    fn open(&mut self) -> Result<&mut dyn Session> {
        let finished = || {
            Problem::destination(format!(
                "{} has been finished, since another table came after it",
                Location::File(self.path.clone()).short()
            ))
            .fix("Write each table in one step, or in steps that follow each other.")
        };
        match self.session.as_mut().filter(|_| !self.is_staged) {
            Some(session) => Ok(session.as_mut()),
            None => Err(finished()),
        }
    }

    fn stage(&mut self) -> Result<()> {
        let is_due = !std::mem::replace(&mut self.is_staged, true);
        self.session.as_mut().filter(|_| is_due).map_or(Ok(()), |session| session.stage())
    }

    fn publish(&mut self) -> Result<()> {
        self.session.take().map_or(Ok(()), Session::publish).map_err(|problem| problem.about(self.path.display()))
    }
}

impl Session for FolderSession {
    fn describe(&mut self, table: &str) -> Result<Option<Table>> {
        self.with(table, |session, name| session.describe(name))
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        self.with(&table.name, |session, name| session.create(&Table { name: name.to_owned(), ..table.clone() }))
    }

    fn drop_table(&mut self, table: &str) -> Result<()> {
        self.with(table, |session, name| session.drop_table(name))
    }

    fn empty(&mut self, table: &str) -> Result<()> {
        self.with(table, |session, name| session.empty(name))
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        let (member, table) = self.session(&target.table)?;
        member.has_rows = true;
        member.open()?.writer(&Target { table, ..target.clone() })
    }

    fn stage(&mut self) -> Result<()> {
        self.members.iter_mut().try_for_each(|(_, member)| member.stage())?;
        if self.unpacked.is_some() {
            self.members.iter_mut().try_for_each(|(_, member)| member.publish())?;
            self.archive = Some(self.pack()?);
        }
        Ok(())
    }

    fn staged_file(&self, table: &str) -> Option<PathBuf> {
        let (_, member) = self.members.iter().find(|(name, _)| names::same(name, table))?;
        member.session.as_ref().map_or_else(|| Some(member.path.clone()), |session| session.staged_file(table))
    }

    fn publish(mut self: Box<Self>) -> Result<()> {
        self.members.iter_mut().try_for_each(|(_, member)| member.publish())?;
        self.has_made_folder = false;
        self.archive.take().map_or(Ok(()), Output::publish)
    }
}

impl Drop for FolderSession {
    fn drop(&mut self) {
        self.members.clear();
        if self.has_made_folder {
            // It stays if somebody else has put a file in it.
            let _ = fs::remove_dir(&self.folder);
        }
    }
}
