// `checkrein init` fills in the path of the binary on the next line. Keep that line as it is.
const CHECKREIN = "checkrein";
