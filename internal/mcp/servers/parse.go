package servers

import "archimedes/internal/jsonx"

// ParseShared returns the server that an entry would be in the project's file, or why it would not load.
func ParseShared(name string, entry jsonx.Value) (*Server, error) {
	l := &layers{fields: fields{}}
	if err := l.add(entry, "", true); err != nil {
		return nil, err
	}
	return l.server(name)
}
