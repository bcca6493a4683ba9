package providers

import (
	"fmt"
	"slices"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// completeModels gives each cost and tier of a provider's models all four prices.
// Pi ignores a whole file that lacks one.
func completeModels(provider jsonx.Value) (jsonx.Value, error) {
	seen := map[string]bool{}
	return changeEach(provider, "models", func(model jsonx.Value) (jsonx.Value, error) {
		var named struct {
			ID string `json:"id"`
		}
		if jsonx.Unmarshal(model, &named) == nil && seen[named.ID] {
			return nil, fmt.Errorf("two models have the id %q", named.ID)
		}
		seen[named.ID] = true
		return changeMember(model, "cost", func(cost jsonx.Value) (jsonx.Value, error) {
			return changeEach(withPrices(cost), "tiers", func(tier jsonx.Value) (jsonx.Value, error) {
				if members, _ := jsonx.Members(tier); indexOf(members, "inputTokensAbove") < 0 {
					return nil, i18n.NewError("a tier needs the number of input tokens above which it applies")
				}
				return withPrices(tier), nil
			})
		})
	})
}

func withPrices(cost jsonx.Value) jsonx.Value {
	members, _ := jsonx.Members(cost)
	for _, name := range []string{"input", "output", "cacheRead", "cacheWrite"} {
		if indexOf(members, name) < 0 {
			members = append(members, jsonx.Member{Name: name, Value: jsonx.Value("0")})
		}
	}
	return jsonx.Object(members)
}

func indexOf(members []jsonx.Member, name string) int {
	return slices.IndexFunc(members, func(m jsonx.Member) bool { return m.Name == name })
}

type changer func(jsonx.Value) (jsonx.Value, error)

// changeMember leaves an object without that member as it is.
func changeMember(object jsonx.Value, name string, change changer) (_ jsonx.Value, err error) {
	members, _ := jsonx.Members(object)
	at := indexOf(members, name)
	if at < 0 {
		return object, nil
	}
	members[at].Value, err = change(members[at].Value)
	return jsonx.Object(members), err
}

// changeEach is changeMember for each element of a list.
func changeEach(object jsonx.Value, name string, change changer) (jsonx.Value, error) {
	return changeMember(object, name, func(list jsonx.Value) (_ jsonx.Value, err error) {
		var elements []jsonx.Value
		if jsonx.Unmarshal(list, &elements) != nil {
			return nil, fmt.Errorf("%s must be a list", name)
		}
		for i := range elements {
			elements[i], err = change(elements[i])
			if err != nil {
				return nil, err
			}
		}
		return jsonx.Marshal(elements)
	})
}
