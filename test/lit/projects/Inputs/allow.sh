# To be sourced after git.sh, for a program with the one dependency `dep`.

# Writes a manifest whose `allow` list has these entries.
allow() {
    printf '[dependencies]\ndep = { path = "../dep", allow = [%s] }\n' "$1" > jade.toml
}

# Reads a message, and puts the line that it shows into the manifest.
follow() {
    local line
    line=$(grep -o 'dep = {.*\] }') && grep -v '^dep = ' jade.toml > edited && echo "$line" >> edited &&
        mv edited jade.toml
}

# With an empty list the program is refused. The error shows a line with just these entries, and with that it compiles.
needs() {
    allow '' && ! jadec check "$1" 2> refusal && follow < refusal && grep -F "allow = [$2] }" jade.toml &&
        jadec check "$1" || { cat refusal jade.toml >&2 && false; }
}
