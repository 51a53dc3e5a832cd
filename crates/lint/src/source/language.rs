//! What each grammar calls the few things that the rules care about.

use self::Role::*;
use crate::File;

/// What a piece of code does. Its head and value are as the tables below list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Function,
    Class,
    /// A loop that goes on while its condition holds.
    Loop,
    /// A loop over a collection.
    Each,
    Branch,
    Else,
    Switch,
    Catch,
    With,
    Call,
    Break,
    Continue,
    Return,
    Raise,
    Set,
    /// A variable changed from what it was: `n += 1`.
    Step,
    /// A named argument, or an entry of a map.
    Key,
    Parameter,
    Comparison,
    /// An `or`.
    Either,
    Import,
    /// The `ask as consult` of an import.
    Alias,
}

/// A grammar's name for a node, its role, and the fields that hold its head and its value.
type Row = (&'static str, Role, &'static str, &'static str);

const PYTHON: &[Row] = &[
    ("function_definition", Function, "name", "parameters"),
    ("lambda", Function, "", "parameters"),
    ("class_definition", Class, "name", ""),
    ("while_statement", Loop, "condition", ""),
    ("for_statement", Each, "right", "left"),
    ("for_in_clause", Each, "right", "left"),
    ("if_statement", Branch, "condition", ""),
    ("elif_clause", Branch, "condition", ""),
    ("else_clause", Else, "", ""),
    ("assert_statement", Branch, WHOLE, ""),
    ("match_statement", Branch, "subject", ""),
    ("except_clause", Catch, "", ""),
    ("with_statement", With, "", "body"),
    ("call", Call, "function", "arguments"),
    ("break_statement", Break, "", ""),
    ("continue_statement", Continue, "", ""),
    ("return_statement", Return, "", ""),
    ("raise_statement", Raise, "", ""),
    ("assignment", Set, "left", "right"),
    ("named_expression", Set, "name", "value"),
    ("as_pattern", Set, "alias", WHOLE),
    ("augmented_assignment", Step, "left", "right"),
    ("keyword_argument", Key, "name", "value"),
    ("pair", Key, "key", "value"),
    ("default_parameter", Parameter, "name", "value"),
    ("typed_default_parameter", Parameter, "name", "value"),
    ("comparison_operator", Comparison, "", "operators"),
    ("boolean_operator", Either, "", "operator"),
    ("import_statement", Import, "", ""),
    ("import_from_statement", Import, "", ""),
    ("aliased_import", Alias, "alias", "name"),
];

const TYPESCRIPT: &[Row] = &[
    ("function_declaration", Function, "name", "parameters"),
    ("generator_function_declaration", Function, "name", "parameters"),
    ("method_definition", Function, "name", "parameters"),
    ("function_expression", Function, "name", "parameters"),
    ("generator_function", Function, "name", "parameters"),
    ("arrow_function", Function, "", "parameters"),
    ("class_declaration", Class, "name", ""),
    ("abstract_class_declaration", Class, "name", ""),
    ("while_statement", Loop, "condition", ""),
    ("do_statement", Loop, "condition", ""),
    ("for_statement", Loop, "condition", ""),
    ("for_in_statement", Each, "right", "left"),
    ("if_statement", Branch, "condition", ""),
    ("else_clause", Else, "", ""),
    ("switch_statement", Switch, "value", ""),
    ("catch_clause", Catch, "", ""),
    ("call_expression", Call, "function", "arguments"),
    ("new_expression", Call, "constructor", "arguments"),
    ("break_statement", Break, "label", ""),
    ("continue_statement", Continue, "", ""),
    ("return_statement", Return, "", ""),
    ("throw_statement", Raise, "", ""),
    ("variable_declarator", Set, "name", "value"),
    ("assignment_expression", Set, "left", "right"),
    ("public_field_definition", Set, "name", "value"),
    ("augmented_assignment_expression", Step, "left", "right"),
    ("update_expression", Step, "argument", ""),
    ("pair", Key, "key", "value"),
    ("shorthand_property_identifier", Key, WHOLE, WHOLE),
    ("required_parameter", Parameter, "pattern", "value"),
    ("optional_parameter", Parameter, "pattern", "value"),
    ("object_assignment_pattern", Parameter, "left", "right"),
    ("binary_expression", Comparison, "", "operator"),
    ("import_statement", Import, "", ""),
    ("import_specifier", Alias, "alias", "name"),
];

/// In place of a field: the node itself.
pub const WHOLE: &str = ".";

/// A grammar, and what its nodes mean.
pub struct Language {
    pub grammar: tree_sitter::Language,
    pub rows: &'static [Row],
}

impl Language {
    /// The language of a source file. The TSX grammar reads JavaScript too.
    pub fn of(file: &File) -> Self {
        let (grammar, rows) = match file.notebook().map(|it| it.extension).or_else(|| file.path.extension()?.to_str()) {
            Some("py") => (tree_sitter_python::LANGUAGE, PYTHON),
            Some("ts" | "mts" | "cts") => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, TYPESCRIPT),
            _ => (tree_sitter_typescript::LANGUAGE_TSX, TYPESCRIPT),
        };
        Self { grammar: grammar.into(), rows }
    }
}
