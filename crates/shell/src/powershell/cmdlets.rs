//! Each cmdlet as the Unix command that does the same.

use super::binding::{Argument, Bound, paths};
use super::{Items, listing, work_of_joining};
use crate::args::among;
use crate::context::Context;
use crate::marks::{self, is_unknown, is_wild};
use crate::shell::Shell;
use crate::target::{Extent, base_name};

const REQUEST: &str = "Uri; Method Body InFile OutFile Headers ContentType TimeoutSec UserAgent Form";

/// A cmdlet's name, its aliases, and its parameters as [`Bound::of`] takes them.
const CMDLETS: [(&str, &str, &str); 39] = [
    ("Get-Content", "gc cat type", "Path"),
    ("Import-Csv", "ipcsv", "Path Delimiter; Header"),
    ("Get-FileHash", "", "Path Algorithm"),
    ("Format-Hex", "fhx", "Path; Count Offset"),
    ("Select-String", "sls findstr", "Pattern Path"),
    ("Set-Content", "sc", "Path Value"),
    ("Add-Content", "ac", "Path Value"),
    ("Clear-Content", "clc", "Path"),
    ("Out-File", "", "FilePath Encoding"),
    ("Tee-Object", "tee", "FilePath"),
    ("Export-Csv", "epcsv", "Path Delimiter"),
    ("New-Item", "ni", "Path; ItemType Name Target"),
    ("mkdir", "md", "Path; Name"),
    ("Remove-Item", "ri rm del erase rd rmdir", "Path"),
    ("Copy-Item", "cpi cp copy", "Path Destination"),
    ("Move-Item", "mi mv move", "Path Destination"),
    ("Rename-Item", "rni ren", "Path NewName"),
    ("Set-ItemProperty", "sp", "Path Name Value"),
    ("Expand-Archive", "", "Path DestinationPath"),
    ("Compress-Archive", "", "Path DestinationPath"),
    ("Get-ChildItem", "gci ls dir", "Path Filter"),
    ("Get-Item", "gi", "Path"),
    ("Resolve-Path", "rvpa convert-path", "Path"),
    ("Join-Path", "", "Path Child; ChildPath AdditionalChildPath"),
    ("Set-Location", "sl cd chdir", "Path"),
    ("Push-Location", "pushd", "Path"),
    ("Pop-Location", "popd", ""),
    ("Get-Location", "gl pwd", ""),
    ("Start-Sleep", "sleep", "Seconds; Milliseconds"),
    ("Write-Output", "echo write", "InputObject"),
    ("ForEach-Object", "% foreach", "Process; Begin End Parallel ThrottleLimit"),
    ("Where-Object", "? where", "FilterScript"),
    ("Select-Object", "select", "Property; ExpandProperty Skip Index"),
    ("Sort-Object", "sort", "Property"),
    ("Invoke-WebRequest", "iwr", REQUEST),
    ("Invoke-RestMethod", "irm", REQUEST),
    ("Invoke-Expression", "iex", "Command"),
    (
        "Start-Process",
        "saps start",
        "FilePath ArgumentList; WorkingDirectory RedirectStandardOutput RedirectStandardError WindowStyle Verb",
    ),
    ("Stop-Process", "spps", "Id; Name"),
];
/// The commands of cmd, whose switches start with a slash.
const OF_CMD: &str = "del erase rd rmdir copy move dir findstr cd";

fn cmdlet(name: &str) -> Option<(&'static str, &'static str)> {
    let is_it = |(own, aliases, _): &(&str, &str, &str)| own.eq_ignore_ascii_case(name) || among(name, aliases);
    CMDLETS.into_iter().find(is_it).map(|(own, _, parameters)| (own, parameters))
}

/// Whether a name in lower case is that of a cmdlet with a row here.
pub fn is_known(name: &str) -> bool {
    cmdlet(name).is_some()
}

/// Whether a name in lower case is that of a cmdlet that touches no file's content.
pub fn only_looks(name: &str) -> bool {
    let verbs =
        "get test select where sort group measure compare format convertto convertfrom write split join resolve";
    name.split_once('-').is_some_and(|(verb, _)| among(verb, verbs))
        || among(name, "out-null out-string out-host foreach-object measure ft fl gcm gps gm cls")
}

impl Shell {
    /// Reads a command, whose name is its first argument.
    pub(super) fn invoke(&mut self, command: &[Argument], input: Option<&Items>, context: Context<'_>) -> Items {
        let Some((first, arguments)) = command.split_first() else { return Items::default() };
        let typed = first.items.texts.first().map_or_else(|| marks::UNKNOWN.into(), |name| name.replace('\\', "/"));
        let name = typed.chars().map(marks::typed).collect::<String>().to_ascii_lowercase();
        let name = name.strip_prefix("microsoft.powershell.").map_or(name.as_str(), base_name);
        let Some((own, parameters)) = cmdlet(name) else { return self.program(&typed, arguments, context) };
        let bound = Bound::of(parameters, arguments, among(name, OF_CMD));
        let words: Vec<_> = [own.to_owned()].into_iter().chain(bound.words()).collect();
        self.layered(&words, |shell| shell.cmdlet(own, &bound, input, context)).unwrap_or_else(Items::unknown)
    }

    /// A program, a function, or a cmdlet that has no row.
    fn program(&mut self, typed: &str, arguments: &[Argument], context: Context<'_>) -> Items {
        let words = arguments.iter().flat_map(|argument| match &argument.items.texts {
            _ if argument.is_block => vec![marks::UNKNOWN.into()],
            texts if argument.has_commas && argument.is_bare => vec![texts.join(",")],
            texts => texts.clone(),
        });
        let mut words: Vec<_> = [typed.to_owned()].into_iter().chain(words.filter(|word| word != "--%")).collect();
        let lower = typed.to_ascii_lowercase();
        let is_job = among(&lower, "start-job start-threadjob");
        self.reading.lingers |= is_job;
        self.reading.blocks |= among(&lower, "wait-job wait-process");
        if lower.ends_with(".ps1")
            && let Some(text) = self.recall(typed)
        {
            return Items::printed(self.layered(&words, |shell| shell.powershell(&text, context)));
        } else if lower == typed || typed.contains('/') {
            return Items::printed(self.run(&words, context));
        }
        // A name may be in any case, and a rule has it as typed or in lower case.
        let as_typed = words.clone();
        words.splice(..1, [lower]);
        Items::printed(self.layered(&as_typed, |shell| shell.run(&words, context)))
    }

    fn cmdlet(&mut self, name: &str, bound: &Bound, input: Option<&Items>, context: Context<'_>) -> Option<Items> {
        // Each of these is joined to each path.
        let (ends, paths) =
            (bound.values("Filter Include Name Child ChildPath AdditionalChildPath"), bound.files(input));
        self.spend(work_of_joining(&paths, &ends))?;
        if let Some(items) = self.handed_on(name, bound, input) {
            self.run(&[name.to_ascii_lowercase()], context);
            return Some(items);
        }
        let given = Some(Items::of(bound.values("Value InputObject"))).filter(|given| !given.texts.is_empty());
        let text = given.as_ref().or(input).and_then(Items::text);
        let context = Context { stdin: text.as_deref(), ..context };
        match name {
            _ if bound.has("WhatIf") => Some(Items::default()),
            "Invoke-Expression" => {
                let script = Items::of(bound.values("Command")).text().or_else(|| text.clone());
                Some(Items::printed(match script {
                    Some(script) => self.powershell(&script, Context { stdin: None, ..context }),
                    None => self.run(&["sh".to_owned()], context),
                }))
            }
            "Start-Process" => self.subshell(|shell| shell.start_process(bound, context)),
            _ => {
                let printed = Items::printed(self.run(&equivalent(name, bound, input)?, context));
                Some(if among(name, "Set-Content Add-Content Out-File") { Items::default() } else { printed })
            }
        }
    }

    /// What a cmdlet hands on, if that is all it does.
    fn handed_on(&self, name: &str, bound: &Bound, input: Option<&Items>) -> Option<Items> {
        let files = |texts| Items { texts, are_files: true };
        let piped = || input.cloned().unwrap_or_else(Items::unknown);
        Some(match name {
            "Get-ChildItem" if input.is_none() && !bound.has("Path") && !bound.has("LiteralPath") => {
                files(listing::listed(bound, &[".".to_owned()]))
            }
            "Get-ChildItem" => files(listing::listed(bound, &bound.files(input))),
            "Get-Item" | "Resolve-Path" => files(bound.files(input)),
            "Join-Path" => {
                let rest = bound.values("Child ChildPath AdditionalChildPath").join("/");
                Items::of(bound.files(input).iter().map(|folder| format!("{folder}/{rest}")).collect())
            }
            "Get-Location" => Items::of(vec![self.scope.cwd.to_string()]),
            "Write-Output" if bound.has("InputObject") => Items::of(bound.values("InputObject")),
            "ForEach-Object" if bound.values("Process") != ["FullName"] => Items::of(bound.values("Process")),
            "Where-Object" | "Select-Object" if bound.0.iter().any(|(name, _)| name != "ExpandProperty") => {
                match piped() {
                    listed if listed.are_files => files(listing::some_of(&listed.texts)),
                    _ => Items::unknown(),
                }
            }
            "Write-Output" | "ForEach-Object" | "Where-Object" | "Select-Object" | "Sort-Object" => piped(),
            _ => return None,
        })
    }

    fn start_process(&mut self, bound: &Bound, context: Context<'_>) -> Option<Items> {
        let logs = paths(&bound.values("RedirectStandardOutput RedirectStandardError"), false);
        self.writes_all(logs.iter().map(String::as_str), Extent::File);
        paths(&bound.values("WorkingDirectory"), false).iter().for_each(|folder| self.change_folder(folder));
        self.reading.lingers |= !bound.has("Wait");
        let program = bound.values("FilePath Path").pop()?.replace('\'', "''");
        let line = format!("& '{program}' {}", bound.values("ArgumentList").join(" "));
        self.powershell(&line, Context { background: !bound.has("Wait"), ..context.proven_if(false) });
        Some(Items::default())
    }
}

/// The words of the Unix command.
fn equivalent(name: &str, bound: &Bound, input: Option<&Items>) -> Option<Vec<String>> {
    let words = |line: &str| line.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let flag = |switch, flag| if bound.has(switch) { words(flag) } else { Vec::new() };
    let option = |flag: &str, values: Vec<String>| values.into_iter().flat_map(|it| [flag.to_owned(), it]).collect();
    let places = |names| paths(&bound.values(names), false);
    let named = || bound.files(None);
    let files = |input| match bound.files(input) {
        files if ["Filter", "Include", "Exclude"].iter().any(|name| bound.has(name)) => listing::listed(bound, &files),
        files => files,
    };
    let or_here = |places: Vec<String>| if places.is_empty() { words(".") } else { places };
    let (program, rest) = match name {
        "Get-Content" if bound.has("Wait") => ("tail -f", vec![files(input)]),
        "Get-Content" | "Import-Csv" => ("cat", vec![files(input)]),
        "Get-FileHash" => ("sha256sum", vec![files(input)]),
        "Format-Hex" => ("hexdump", vec![files(input.filter(|input| input.are_files))]),
        "Select-String" => {
            let pattern = bound.values("Pattern").join("|");
            ("grep -e", vec![vec![pattern], files(input.filter(|input| input.are_files))])
        }
        "Set-Content" | "Out-File" | "Tee-Object" | "Export-Csv" => {
            ("tee", vec![flag("Append", "-a"), literal(named())])
        }
        "Add-Content" => ("tee -a", vec![literal(named())]),
        "Clear-Content" => ("truncate -s 0", vec![files(input)]),
        "New-Item" | "mkdir" => {
            let kind = bound.values("ItemType").concat().to_ascii_lowercase();
            let made = match bound.values("Name").first() {
                Some(name) => or_here(named()).iter().map(|folder| format!("{folder}/{name}")).collect(),
                None => literal(named()),
            };
            match kind.as_str() {
                _ if name == "mkdir" || kind.starts_with('d') => ("mkdir -p", vec![made]),
                "symboliclink" | "junction" | "hardlink" => ("ln -s", vec![places("Target Value"), made]),
                _ => (if bound.has("Value") || bound.has("Force") { "tee" } else { "touch" }, vec![made]),
            }
        }
        "Remove-Item" => ("rm", vec![flag("Recurse", "-r"), flag("Force", "-f"), files(input)]),
        "Copy-Item" => ("cp", vec![flag("Recurse", "-r"), files(input), or_here(places("Destination"))]),
        "Move-Item" => ("mv", vec![files(input), or_here(places("Destination"))]),
        "Rename-Item" => {
            let (old, new) = (files(input).pop()?, places("NewName").pop()?);
            let folder = old.trim_end_matches('/').strip_suffix(base_name(&old)).filter(|_| !new.contains('/'));
            let new = if old.contains(is_wild) || new.contains(is_unknown) { marks::UNKNOWN.into() } else { new };
            ("mv", vec![vec![old.clone(), format!("{}{new}", folder.unwrap_or_default())]])
        }
        "Set-ItemProperty" => ("touch", vec![files(input)]),
        "Expand-Archive" => ("unzip", vec![named(), option("-d", places("DestinationPath"))]),
        "Compress-Archive" => ("zip -r", vec![places("DestinationPath"), files(input)]),
        "Set-Location" => ("cd", vec![literal(named())]),
        "Push-Location" => ("pushd", vec![or_here(literal(named()))]),
        "Pop-Location" => ("popd", Vec::new()),
        "Start-Sleep" => {
            let in_seconds = |text: String| text.parse().map_or(text, |millis: f64| (millis / 1000.0).to_string());
            ("sleep", vec![bound.values("Seconds"), bound.values("Milliseconds").into_iter().map(in_seconds).collect()])
        }
        "Invoke-WebRequest" | "Invoke-RestMethod" => {
            let method = bound.values("Method").iter().map(|method| method.to_ascii_uppercase()).collect();
            let body = if bound.has("Method") { bound.values("Body Form") } else { Vec::new() };
            let sent = [option("-X", method), option("--data-raw", body), option("-T", places("InFile"))];
            ("curl", [&sent[..], &[option("-o", places("OutFile")), bound.values("Uri")]].concat())
        }
        "Stop-Process" if bound.has("Name") => ("pkill", vec![bound.values("Name")]),
        "Stop-Process" => ("kill", vec![bound.values("Id")]),
        _ => return None,
    };
    Some([words(program), rest.concat()].concat())
}

/// In a path that is made or entered, brackets are meant as they stand.
fn literal(paths: Vec<String>) -> Vec<String> {
    paths.into_iter().map(|path| path.replace(marks::CLASS, "[")).collect()
}
