// English words that carry no subject. In other languages every word counts, so fewer rewordings are seen.

/** Negations are not among them: one turns a sentence into its opposite. */
export const FUNCTION_WORDS = `
  a about after again all also am an and any are as at be because been before being below both but by can could d
  did do does for from had has have he her here him his how i if in into is it its just let ll m may me might more
  my need now of on once only or other our out over re s shall she should so some still such t than that the their
  them then there these they this those to too under up us ve very was we were what when where which while who
  why will with would you your`;

/** A message of nothing but these is small talk, and with at least one of the first kind, a pleasantry. */
export const COURTESIES = `
  appreciate appreciated bye cheers farewell glad goodbye grateful likewise pleasure thank thanks welcome`;
export const SMALL_TALK = `
  absolutely always anything anytime ask assist assistance best care collaboration course day else enjoy feel
  forward free further future good great happy hear hesitate help helpful indeed kind know look lot lovely luck
  many mine most much mutual next nice no not please problem question questions reach really same say see soon
  support sure take talk time together truly well wish wishes wonderful words work working`;
