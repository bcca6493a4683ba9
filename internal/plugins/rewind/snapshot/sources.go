package snapshot

import "archimedes/internal/sys/jsonx"

// Source is something that a command may have read, and so may have copied into the files that it wrote.
type Source struct {
	// Path is a file's absolute path. Without a Hash, it only matters that the file exists.
	Path string `json:"path,omitzero"`
	Hash string `json:"hash,omitzero"`
	// Commit is the tip of a branch, a tag or a stash, in place of a Path.
	Commit string `json:"commit,omitzero"`
}

// PutSources keeps a list under its hash, which it returns. If that fails, Sources says so.
func (s *Store) PutSources(sources []Source) (id string) {
	text := jsonx.MustMarshal(sources)
	id = hashOf(text)
	_ = s.put(id, text)
	return id
}

// Sources returns a list that was kept.
func (s *Store) Sources(id string) (sources []Source, err error) {
	text, err := s.Content(State{Kind: File, Hash: id})
	if err == nil {
		err = jsonx.Unmarshal(text, &sources)
	}
	return sources, err
}
