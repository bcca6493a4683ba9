package providers

import (
	"context"

	"archimedes/internal/provider/expand"
	"archimedes/internal/provider/local"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// Address is a server as the form has it. The key may be a reference, or the mark of the one that Provider has in
// models.json.
type Address struct {
	Provider string `json:"provider,omitzero"`
	BaseURL  string `json:"baseUrl"`
	APIKey   string `json:"apiKey"`
}

// Offer is what a server lists, as entries for models.json, and the base URL at which it did.
type Offer struct {
	BaseURL string        `json:"baseUrl"`
	Models  []jsonx.Value `json:"models"`
}

func (e *editor) find(ctx context.Context, address Address) (Offer, error) {
	var stored jsonx.Value // without it, a mark is refused
	if doc, err := config.ReadDocument(e.path()); err == nil {
		stored = doc.Get(listKey, address.Provider)
	}
	restored, err := e.Restore(jsonx.MustMarshal(address), stored)
	if err == nil {
		err = jsonx.Unmarshal(restored, &address)
	}
	if err != nil {
		return Offer{}, err
	}
	server, err := local.Other(address.BaseURL)
	if err != nil {
		return Offer{}, err
	}
	key, err := expand.Value(ctx, e.Env, e.WorkDir, address.APIKey)
	if err == nil {
		err = server.List(ctx, e.HTTP, key)
	}
	offer := Offer{BaseURL: server.BaseURL()}
	for _, model := range server.Models {
		offer.Models = append(offer.Models, server.Entry(model))
	}
	return offer, err
}
