# Types into a zsh that has the completions of the current folder, and prints the command that it has run.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($PWD $fpath); autoload -U compinit; compinit -u -D; jadec() { print "ran: jadec ${*//=/ }" }; print "set"up'
zpty -r shell shown '*setup*'
zpty -w shell $'jadec ne\t--te\ts\t'
zpty -r shell shown $'*ran: *\n'
print -r -- $shown
zpty -d shell
