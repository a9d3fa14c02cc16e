params:
  child:
  private:
  shared:
  parent_copies:
  copies:
