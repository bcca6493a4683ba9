package servers

import "archimedes/internal/sys/jsonx"

// ParseShared returns the server that an entry would be in the project's file, or why it would not load.
func ParseShared(name string, entry jsonx.Value) (*Server, error) {
	l := &layers{fields: fields{}}
	if err := l.add(entry, "", true); err != nil {
		return nil, err
	}
	return l.server(name)
}

// ParseGiven returns the server of an entry that an editor gave.
func ParseGiven(name string, entry jsonx.Value) (*Server, error) {
	server, err := ParseShared(name, entry)
	if err != nil {
		return nil, err
	}
	// It shares no connection with the same text from a file, which would be expanded.
	server.Given, server.Source, server.Hash = true, "the editor's settings", "given:"+server.Hash
	return server, nil
}

// Check returns why an entry would not load. One that does not say how its server is reached adjusts that of a lower
// file.
func Check(entry jsonx.Value, inProject bool) error {
	l := &layers{fields: fields{}}
	if err := l.add(entry, "", inProject); err != nil {
		return err
	}
	if !defines(entry) {
		l.fields["command"] = jsonx.Value(`"inherited"`)
	}
	_, err := l.server("")
	return err
}
