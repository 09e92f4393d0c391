package picker

// Convert changes the type of a picker's actions, which are the values that its keys return, so that a
// component can describe a picker in its own terms. A zero action stays zero, and wrap is not called
// for it.
func Convert[A, B comparable](from Config[A], wrap func(A) B) Config[B] {
	to := Config[B]{
		Title:      from.Title,
		Items:      ConvertItems(from.Items, wrap),
		Empty:      from.Empty,
		Query:      from.Query,
		Ranked:     from.Ranked,
		Secret:     from.Secret,
		EnterHint:  from.EnterHint,
		TabHint:    from.TabHint,
		Tab:        convertAction(from.Tab, wrap),
		Tall:       from.Tall,
		Toggle:     convertAction(from.Toggle, wrap),
		ToggleHint: from.ToggleHint,
		Changed:    convertAction(from.Changed, wrap),
		Cancel:     convertAction(from.Cancel, wrap),
	}
	if from.Typed != nil {
		to.Typed = func(query string) Item[B] { return convertItem(from.Typed(query), wrap) }
	}
	return to
}

// ConvertItems is [Convert] for items.
func ConvertItems[A, B comparable](items []Item[A], wrap func(A) B) []Item[B] {
	converted := make([]Item[B], len(items))
	for i, it := range items {
		converted[i] = convertItem(it, wrap)
	}
	return converted
}

func convertItem[A, B comparable](it Item[A], wrap func(A) B) Item[B] {
	return Item[B]{
		Label:    it.Label,
		Detail:   it.Detail,
		Tag:      it.Tag,
		Keywords: it.Keywords,
		Enter:    convertAction(it.Enter, wrap),
		Tab:      convertAction(it.Tab, wrap),
		Previous: convertAction(it.Previous, wrap),
	}
}

func convertAction[A, B comparable](action A, wrap func(A) B) B {
	var noA A
	if action == noA {
		var noB B
		return noB
	}
	return wrap(action)
}
