/* Show `follow_chains` each statement of a block, and ask for the longest chain at any exit. */

void begin_chains(const IRTypeEnv *types, const VexGuestLayout *layout);
void follow_chains(const IRStmt *statement);
UInt longest_chain(void);
