package providers

import (
	"context"
	"slices"

	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// version is a provider before or after a change. Its entry is nil where there is none.
type version struct {
	id    string
	entry jsonx.Value
}

func (v version) key() string {
	var entry struct {
		APIKey string `json:"apiKey"`
	}
	_ = jsonx.Unmarshal(v.entry, &entry) // there may be none
	return entry.APIKey
}

// typesKey goes by the form, which shows a mark for a key, since the person may type the one that the entry has.
func typesKey(change edit.EntryChange) bool {
	keyOf := func(entry *edit.Entry) string {
		if entry == nil {
			return ""
		}
		return version{entry: entry.Value}.key()
	}
	return keyOf(change.Entry) != "" && keyOf(change.Entry) != keyOf(change.Was)
}

// isOwn reports whether the entry is all that there is to the provider.
func (v version) isOwn() bool { return v.entry != nil && !isBuiltIn(v.id) }

// settleStored keeps auth.json true to a change: a credential there outranks the entry's key, and goes to whichever
// server has its id. It runs before the entry is saved, so that there is no moment at which a wrong server gets it.
func (e *editor) settleStored(ctx context.Context, was, now version, typed bool) error {
	stored := e.Models.Stored()
	hadOne := was.entry != nil && slices.Contains(stored, was.id) && (was.isOwn() || was.id == now.id)
	finds := now.entry != nil && was.id != now.id && slices.Contains(stored, now.id)
	switch {
	case !hadOne && !finds:
		return nil
	case hadOne && !typed && now.isOwn() && edit.NewHost(was.entry, now.entry) != "":
		return i18n.NewError("the stored key was given for another server: type a key for {host}",
			edit.NewHost(was.entry, now.entry))
	case finds && !hadOne && now.key() == "" && now.isOwn() && edit.NewHost(nil, now.entry) != "":
		return i18n.NewError("auth.json has a key for an earlier provider {id}: type a key, or choose another ID",
			now.id)
	}
	return config.EditJSON(ctx, e.Models.CredentialsPath(), 0o600, func(doc *config.Document) error {
		if finds && now.isOwn() && (hadOne || now.key() != "") {
			doc.Delete(now.id)
		}
		if hadOne && now.entry == nil {
			doc.Delete(was.id)
		} else if hadOne {
			doc.Rename(was.id, now.id)
		}
		if typed && doc.Get(now.id, "env") != nil && doc.Get(now.id, "key") != nil {
			doc.Delete(now.id, "key") // its variables still count
		} else if typed && doc.Get(now.id, "env") == nil {
			doc.Delete(now.id)
		}
		return nil
	})
}
