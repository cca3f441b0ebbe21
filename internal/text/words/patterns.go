package words

import "regexp"

// The shapes of names that several formats share.
var (
	// IsName is for what a user names: a playbook, a model, a webhook.
	IsName = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`).MatchString
	// IsSubjectToken is for a name as it stands in a NATS subject.
	IsSubjectToken = regexp.MustCompile(`^[a-z0-9_-]{1,200}$`).MatchString
	// IsIdentifier is for an environment variable or an argument.
	IsIdentifier = regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString
	// IsPath is for the dotted path of a fact.
	IsPath = regexp.MustCompile(`^\w+(\.\w+)*$`).MatchString
)

var passageNumber = regexp.MustCompile(`#\d+$`)

// WholeID takes a passage's id, such as evidence:report#2, to that of the source that it is cut from.
func WholeID(id string) string { return passageNumber.ReplaceAllString(id, "") }
