package main

import (
	"maps"
	"slices"

	"github.com/gavel/gavel/pkg/ledger"
)

type object = map[string]any

// event says what sets one type's body apart from any other result.
type event struct {
	summary  string
	status   ledger.Status
	required []string
	// schema names a body that is not a result.
	schema string
	// paused is set for an event about a route.
	paused *bool
}

var events = map[ledger.EventType]event{
	ledger.EventVerdict:      {summary: "A case is decided. There is exactly one for each.", status: ledger.Decided, required: []string{"playbook", "outcome", "record_hash"}},
	ledger.EventBlocked:      {summary: "A case needs the information named in missing.", status: ledger.NeedsInfo, required: []string{"playbook"}},
	ledger.EventStop:         {summary: "A debate ended, with its reason and figures.", schema: "stop"},
	ledger.EventReview:       {summary: "A case is held for a person, for the reasons given.", status: ledger.NeedsReview, required: []string{"playbook"}},
	ledger.EventFailed:       {summary: "A case failed. It can be retried.", status: ledger.Failed, required: []string{"playbook"}},
	ledger.EventCancelled:    {summary: "A case was cancelled.", status: ledger.Cancelled, required: []string{"playbook"}},
	ledger.EventErased:       {summary: "A case was erased. Its id is empty, and erasure says which it was.", status: ledger.Erased, required: []string{"playbook", "erasure"}},
	ledger.EventRoutePaused:  {summary: "A route errs too often, and now holds its cases.", paused: new(true)},
	ledger.EventRouteResumed: {summary: "A person has resumed a paused route.", paused: new(false)},
	ledger.EventOverdue:      {summary: "A case was not finished by its deadline. There is at most one for each.", schema: "overdue"},
	ledger.EventRejected:     {summary: "A submission was not accepted.", status: ledger.Rejected, required: []string{"playbook"}},
}

// asyncAPI describes the public subjects and the webhooks, from Gavel's side. The schemas
// are inside it, so that the one file can be handed to a tool.
func asyncAPI(schemas object) object {
	channels, operations, messages := object{}, object{}, object{}
	add := func(name, action, server, description string, channel, message object) {
		channel["servers"] = []any{ref("servers/" + server)}
		channel["messages"] = object{name: ref("components/messages/" + name)}
		message["name"] = name
		channels[name], messages[name] = channel, message
		operations[name] = object{
			"action": action, "description": description,
			"channel": ref("channels/" + name), "messages": []any{ref("channels/" + name + "/messages/" + name)},
		}
	}
	add("submit", "receive", "nats",
		"Publish through JetStream and wait for the acknowledgement. The same id and content is the same case, however often it is sent.",
		object{"address": "gavel.submit"},
		object{"summary": "A case to decide.", "payload": ref("components/schemas/case"), "headers": object{"type": "object", "properties": object{
			"Gavel-By": text("The person who submits it. Under limits of authority they cannot review it."),
		}}})
	for _, name := range ledger.EventTypes() {
		add(string(name), "send", "nats",
			"Read the stream GAVEL_EVENTS through a consumer of your own, with the filter gavel.events."+string(name)+".>",
			object{"address": "gavel.events." + string(name) + ".{playbook}.{key}.{n}", "parameters": object{
				"playbook": object{"description": "The playbook's name, or _ for a rejected case that names none."},
				"key":      object{"description": "Opaque."},
				"n":        object{"description": "Opaque."},
			}},
			object{"summary": events[name].summary, "headers": cloudEventHeaders(name), "payload": events[name].payload()})
	}
	add("webhook", "send", "receiver",
		"A POST to each URL that the operator lists, repeated until the reply is 2xx.",
		object{"address": nil},
		object{"summary": "Any event, signed to the Standard Webhooks specification.", "headers": webhookHeaders(), "payload": ref("components/schemas/webhook")})

	return object{
		"asyncapi": "3.0.0",
		"info": object{
			"title": "Gavel", "version": "1",
			"description": "Cases go in, and events come out. An event's body may gain keys in a later release.",
		},
		"defaultContentType": "application/json",
		"servers": object{
			"nats":     object{"host": "127.0.0.1:4222", "protocol": "nats", "description": "The embedded server of `gavel serve`, or your own with JetStream."},
			"receiver": object{"host": "{host}", "protocol": "https", "variables": object{"host": object{"description": "A webhook receiver's host."}}},
		},
		"channels": channels, "operations": operations,
		"components": object{
			"messages": messages,
			"schemas":  object{"case": schemas["case"], "result": schemas["result"], "stop": schemas["stop"], "overdue": schemas["overdue"], "route": schemas["route"], "webhook": schemas["webhook"]},
		},
	}
}

func (e event) payload() object {
	if e.paused != nil {
		return object{"allOf": []any{ref("components/schemas/route"), object{"type": "object", "properties": object{"paused": object{"type": "boolean", "const": *e.paused}}}}}
	}
	if e.schema != "" {
		return ref("components/schemas/" + e.schema)
	}
	return object{"allOf": []any{
		ref("components/schemas/result"),
		object{"type": "object", "required": e.required, "properties": object{"status": object{"type": "string", "const": e.status}}},
	}}
}

func cloudEventHeaders(name ledger.EventType) object {
	return headers(object{
		"ce-specversion":     object{"type": "string", "const": "1.0"},
		"ce-id":              text("The same on every delivery of this event."),
		"ce-type":            object{"type": "string", "const": "gavel." + name},
		"ce-source":          object{"type": "string", "pattern": "^/gavel/[a-z0-9_-]+$", "description": "Ends in the playbook's name."},
		"ce-time":            object{"type": "string", "format": "date-time"},
		"ce-datacontenttype": object{"type": "string", "const": "application/json"},
		"ce-subject":         text("The case's id, percent-encoded. A rejected case may have none, and an erased one has none."),
	}, "ce-subject")
}

func webhookHeaders() object {
	return headers(object{
		"webhook-id":        text("The event's ce-id."),
		"webhook-timestamp": object{"type": "string", "pattern": "^[0-9]+$", "description": "The time of this attempt, in Unix seconds."},
		"webhook-signature": object{"type": "string", "pattern": "^v1,", "description": "One signature for each secret, separated by spaces."},
	}, "")
}

func headers(properties object, optional string) object {
	required := slices.DeleteFunc(slices.Sorted(maps.Keys(properties)), func(name string) bool { return name == optional })
	return object{"type": "object", "required": required, "properties": properties}
}

func text(description string) object { return object{"type": "string", "description": description} }

func ref(path string) object { return object{"$ref": "#/" + path} }
